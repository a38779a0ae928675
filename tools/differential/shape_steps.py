"""Random steps of a model, as source text, to suit a given shape (Python 2.7 and 3)."""
try:
    from typing import Any  # noqa: F401
except ImportError:
    pass

KEEPING = ["Activation('relu')", "Dropout(0.1)", "LeakyReLU()", "ELU()", "GaussianNoise(0.1)", "GaussianDropout(0.1)",
           "ActivityRegularization()", "ReLU()", "Softmax()", "AlphaDropout(0.1)", "UnitNormalization()", "Identity()",
           "Rescaling(0.5)", "Normalization()", "RMSNormalization()", "Masking()", "ThresholdedReLU()"]
IMAGE = ["RandomFlip()", "RandomRotation(0.1)", "RandomZoom(0.1)", "RandomTranslation(0.1, 0.1)", "RandomContrast(0.1)",
         "RandomBrightness(0.1)", "Resizing(6, 5)", "CenterCrop(3, 4)", "RandomCrop(2, 3)"]


class Steps(object):
    """Each step gives an expression in `x`. `rank` is the rank that it should be made for, which may be wrong."""

    def __init__(self, random, generation):
        # type: (Any, str) -> None
        self.random, self.pick, self.generation = random, random.choice, generation

    def chance(self, share):
        # type: (float) -> bool
        return self.random.random() < share

    def width(self):
        # type: () -> int
        return self.pick([1, 2, 3, 4, 4, 6, 8])

    def each(self, axes, choices):
        # type: (int, list) -> Any
        return self.pick(choices) if self.chance(0.5) else tuple(self.pick(choices) for _ in range(axes))

    def layer(self, name, *args, **options):
        # type: (str, Any, Any) -> str
        """Each option is left out half of the time."""
        named = ["%s=%r" % item for item in sorted(options.items()) if item[1] != "" and self.chance(0.5)]
        return "layers.%s(%s)" % (name, ", ".join([str(arg) for arg in args] + named))

    def data_format(self):
        # type: () -> str
        return "channels_first" if self.chance(0.2) else ""

    def convolution(self, axes):
        # type: (int) -> str
        kinds = ["Conv%dD"] * 3 + ["Conv%dDTranspose"] + ["SeparableConv%dD", "DepthwiseConv%dD"] * (axes < 3)
        name = self.pick(kinds + ["LocallyConnected%dD"] * (axes < 3)) % axes
        kernel = self.each(axes, [1, 2, 3, 3, 5])
        if self.generation == "1.2":
            options = {"border_mode": self.pick(["same", "valid"])}  # type: dict
            options.update({"subsample_length": 2} if axes == 1 else {"subsample": (2,) * axes})
            return self.layer("Convolution%dD" % axes, self.width(), *[self.pick([1, 3, 5])] * axes, **options)
        options = {"use_bias": False, "data_format": self.data_format()}
        if "Locally" not in name:
            options["padding"] = self.pick(["same", "valid"] + ["causal"] * (name == "Conv1D" and self.chance(0.3)))
        if self.chance(0.8) or "Transpose" in name or "Locally" in name:
            options["strides"] = self.each(axes, [1, 2, 3]) if name.startswith("Conv") else self.pick([1, 2])
        else:
            options["dilation_rate"] = 2
        if options.get("padding") == "causal":
            options["data_format"] = ""
        if name.startswith(("Separable", "Depthwise")):
            options["depth_multiplier"] = 2
        if "Transpose" in name and self.chance(0.3):
            return "layers.%s(2, %r, strides=2, padding=%r, output_padding=%d)" % (
                name, kernel, options["padding"], self.pick([0, 1]))
        if name == "Conv%dD" % axes and self.chance(0.2):
            if self.generation == "2.2" or self.chance(0.5):
                return self.layer(name, self.width(), 3, self.pick([2, 3]))
            return self.layer(name, 4, kernel, "groups=2")
        return self.layer(name, *[self.width()][name.startswith("Depthwise"):] + [kernel], **options)

    def spatial(self, axes):
        # type: (int) -> str
        kind = self.pick(["conv"] * 5 + ["pool"] * 3 + ["global", "UpSampling", "ZeroPadding", "Cropping", "other"])
        style = self.pick(["Max", "Average"])
        layout = {"data_format": self.data_format()} if axes > 1 and self.generation != "1.2" else {}
        if kind == "conv":
            return self.convolution(axes)
        if self.generation == "1.2":
            name = {"pool": style + "Pooling", "global": "Global" + style + "Pooling", "other": "SpatialDropout"}
            return self.layer("%s%dD" % (name.get(kind, kind), axes), *[0.1] * (kind == "other"))
        if kind == "pool":
            return self.layer("%sPooling%dD" % (style, axes), self.each(axes, [2, 2, 3, 4]),
                              strides=self.each(axes, [1, 2]), padding="same", **layout)
        if kind == "global":
            keeps = "" if self.generation == "2.2" else True
            return self.layer("Global%sPooling%dD" % (style, axes), keepdims=keeps, **layout)
        if kind == "UpSampling":
            return self.layer("UpSampling%dD" % axes, size=self.each(axes, [1, 2, 3]) if axes > 1 else 3, **layout)
        if kind == "other":
            others = ["SpatialDropout%dD(0.1)" % axes, "Adaptive%sPooling%dD(1)" % (style, axes)]
            return "layers." + self.pick(others + IMAGE * (axes == 2))
        ends = tuple((self.pick([0, 1, 2]), self.pick([0, 1, 3])) for _ in range(axes))
        return self.layer("%s%dD" % (kind, axes), self.pick([self.each(axes, [1, 2]), ends]) if axes > 1 else ends[0],
                          **layout)

    def recurrent(self):
        # type: () -> str
        kind, units = self.pick(["LSTM", "GRU", "SimpleRNN"]), self.width()
        if self.generation == "1.2":
            core = self.layer(kind, units, return_sequences=True)
            return ("layers.Bidirectional(%s)(x)" if self.chance(0.3) else "%s(x)") % core
        if self.chance(0.2):
            core = self.layer("RNN", self.layer(kind + "Cell", units), return_sequences=True, return_state=True)
        else:
            core = self.layer(kind, units, return_sequences=True, return_state=True, use_bias=False,
                              reset_after=self.chance(0.5) if kind == "GRU" else "")
        count = 2 if kind == "LSTM" else 1
        if self.chance(0.3):
            core, count = self.layer("Bidirectional", core, merge_mode=self.pick(["sum", "ave", None])), 2 * count
        if self.chance(0.7):
            return core + "(x)"
        state = "layers.Dense(%d)(layers.GlobalMaxPooling1D()(x))"
        states = [state % (units + self.chance(0.1)) for _ in range(self.pick([count] * 5 + [1, 2, 3]))]
        return "%s(x, initial_state=[%s])" % (core, ", ".join(states))

    def merge(self, shape):
        # type: (tuple) -> str
        last = shape[-1] if shape[-1] and self.chance(0.7) else self.width()
        branches = ["layers.Dense(%d)(x)" % last] * 3 + ["layers.Flatten()(x)"] * self.chance(0.3)
        if 3 <= len(shape) <= 5:
            branches += [self.spatial(len(shape) - 2) + "(x)"]
        pair = [self.pick(branches), "x"][:: self.pick([1, -1])]
        if self.generation == "1.2":
            return "layers.merge([%s, %s], mode=%r)" % (pair[0], pair[1], self.pick(["sum", "mul", "concat"]))
        name = self.pick(["Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Dot"] + ["Concatenate"] * 4)
        axis = self.pick([-1, -1, 1, len(shape) - 1])
        layer = self.layer(name, axis) if name in ("Concatenate", "Dot") else self.layer(name)
        return "%s([%s, %s])" % (layer if name != "Dot" or len(shape) < 4 else "layers.Add()", pair[0], pair[1])

    def attention(self, shape):
        # type: (tuple) -> str
        value = "layers.Dense(%d)(x)" % (shape[-1] if shape[-1] and self.chance(0.7) else self.width())
        scores = ", return_attention_scores=True" * self.chance(0.3)
        if self.chance(0.5):
            heads = self.layer("MultiHeadAttention", 2, self.width(), value_dim=3, use_bias=False, output_shape=(5,))
            return "%s(x, %s%s)" % (heads, value, scores)
        layer = self.layer(self.pick(["Attention", "AdditiveAttention"]), use_scale=self.chance(0.5))
        return "%s([x, %s]%s)" % (layer, value, scores)

    def target(self, shape):
        # type: (tuple) -> tuple
        count = 1
        for size in shape[1:]:
            count *= size or 4
        factor = self.pick([n for n in (1, 2, 3, 4) if count % n == 0] * 3 + [5])
        return self.pick([(factor, max(count // factor, 1)), (-1, factor), (factor, 1, -1), (count,)])

    def general(self, shape, rank):
        # type: (tuple, int) -> str
        order = list(range(1, max(rank, 2)))
        self.random.shuffle(order)
        axis = self.pick([-1, 1])
        return self.pick([
            self.layer("Dense", self.width(), use_bias=False if self.generation != "1.2" else ""),
            self.layer("Dense", self.width()), "layers.Flatten()", self.layer("Reshape", self.target(shape)),
            self.layer("Permute", tuple(order)), "layers." + self.pick(KEEPING), "layers." + self.pick(KEEPING),
            self.layer("BatchNormalization", axis=axis, scale=False if self.generation != "1.2" else ""),
            self.layer("LayerNormalization", axis=axis, center=False), self.layer("PReLU", shared_axes=[1]),
            self.layer("GroupNormalization", self.pick([1, 2])),
        ] + ["layers.RepeatVector(3)", "layers.Embedding(10, 4)"] * (2 * (rank == 2)))

    def function(self, shape):
        # type: (tuple) -> str
        axis, is_ops = self.pick([-1, len(shape) - 1, 1]), self.generation == "3"
        other = "layers.Dense(%d)(x)" % (shape[-1] if shape[-1] and self.chance(0.7) else self.width())
        keeps = True if len(shape) < 3 else self.chance(0.5)
        order = (0,) + tuple(range(len(shape) - 1, 0, -1))
        return self.pick([
            "ops.reshape(x, %r)" % ((-1,) + tuple(size or 4 for size in shape[:0:-1]),),
            "ops.transpose(x, %r)" % (order,), "ops.expand_dims(x, %d)" % axis, "ops.tanh(x) * 2",
            "ops.squeeze(ops.expand_dims(x, 1), 1)", "ops.cast(x, 'float32')", "x + " + other,
            "ops.%s([x, %s], %d)" % (self.pick(["concatenate" if is_ops else "concat", "stack"]), other, axis),
            "ops.%s(x, axis=%d, keepdims=%r)" % ("mean" if is_ops else "reduce_mean", axis, keeps),
            "ops.split(x, 2, axis=%d)" % axis, "ops.maximum(%s, x)" % other, "x[:, ::2]", "x[..., None]", "x[:, :3]",
            "ops.pad(x, %r)" % ([[0, 0]] + [[1, 2]] * (len(shape) - 1),),
            "ops.tile(x, %r)" % ([1] * (len(shape) - 1) + [2],), "ops.matmul(x, ops.ones((%d, 3)))" % (shape[-1] or 4),
        ] + ["ops.image.resize(x, (5, 7))"] * (len(shape) == 4) + ["x[:, -1]"] * (len(shape) > 2))

    def step(self, shape):
        # type: (tuple) -> str
        rank = len(shape) + (self.pick([-1, 1]) if self.chance(0.06) else 0)
        kinds = ["general"] * 3 + ["merge"] * 2 + ["nested"] + ["function"] * 2 * (self.generation in ("2.15", "3"))
        kinds += ["spatial"] * 6 * (3 <= rank <= 5) + ["recurrent", "recurrent", "recurrent", "attention"] * (rank == 3)
        kinds += ["time"] * (3 <= rank <= 6) + ["sequence"] * (4 <= rank <= 6 and self.generation != "1.2")
        kind = self.pick(kinds)
        if kind in ("merge", "attention", "function"):
            return getattr(self, kind)(shape)
        if kind == "recurrent":
            return self.recurrent()
        if kind == "time":
            inner = self.spatial(rank - 3) if rank > 3 else self.layer("Dense", self.width())
            return "layers.TimeDistributed(%s)(x)" % inner
        if kind == "sequence":
            return self.layer("ConvLSTM%dD" % (rank - 3), 2, 2, padding="same", return_sequences=True) + "(x)"
        layer = self.spatial(rank - 2) if kind != "general" and 3 <= rank <= 5 else self.general(shape, rank)
        if kind != "nested":
            return layer + "(x)"
        sizes = [self.pick([size] * 8 + [None, 5]) for size in shape[1:-1]] + [self.pick([shape[-1]] * 8 + [5])]
        return "%s(%r, %s)(x)" % (self.pick(["functional", "sequential"]), tuple(sizes), layer)
