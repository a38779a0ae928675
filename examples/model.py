import keras
import tensorflow as tf


def split_heads(x):
    return tf.reshape(x, (-1, 2, 4))


inputs = keras.Input((8,))
heads = split_heads(inputs)
model = keras.Model(inputs, keras.layers.Dense(1)(heads))
