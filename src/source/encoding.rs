//! Bytes to text and back, in the encoding that a byte order mark or a `coding:` line (PEP 263) declares.

use encoding_rs::UTF_8;

use super::Refusal;

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Python's names for encodings that the Encoding Standard calls something else.
const PYTHON_NAMES: &[(&str, &str)] =
    &[("cp932", "shift_jis"), ("cp936", "gbk"), ("cp949", "euc-kr"), ("cp950", "big5"), ("mac-roman", "macintosh")];

#[derive(Debug, Default)]
pub struct Encoding {
    /// `None` is UTF-8.
    legacy: Option<&'static encoding_rs::Encoding>,
    bom: bool,
    /// Some encodings have two spellings of one character, and saving would swap one for the other.
    lossy: bool,
}

impl Encoding {
    pub fn encode(&self, text: &str) -> Option<Vec<u8>> {
        let (bytes, _, unmappable) = self.legacy.unwrap_or(UTF_8).encode(text);
        (!unmappable && !self.lossy).then(|| [if self.bom { BOM } else { b"" }, &bytes].concat())
    }
}

pub fn decode(mut bytes: Vec<u8>) -> Result<(String, Encoding), Refusal> {
    let (encoding, bom) = match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, _)) if encoding != UTF_8 => {
            return Err(Refusal("is saved as UTF-16, which Python cannot read; save it as UTF-8".to_owned()));
        }
        Some(_) => (UTF_8, true),
        None => (declared(&bytes)?, false),
    };
    if memchr::memchr(0, &bytes).is_some() {
        return Err(Refusal("holds NUL bytes, so it is binary or UTF-16; save it as UTF-8".to_owned()));
    }
    if encoding != UTF_8 {
        let text = encoding
            .decode_without_bom_handling_and_without_replacement(&bytes)
            .ok_or_else(|| Refusal(format!("is not valid {}, which its `coding:` line declares", encoding.name())))?;
        let lossy = *encoding.encode(&text).0 != *bytes;
        return Ok((text.into_owned(), Encoding { legacy: Some(encoding), bom, lossy }));
    }
    if bom {
        bytes.drain(..BOM.len());
    }
    match String::from_utf8(bytes) {
        Ok(text) => Ok((text, Encoding { bom, ..Encoding::default() })),
        Err(error) => {
            let line = memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count() + 1;
            Err(Refusal(format!("is not valid UTF-8 on line {line}; save it as UTF-8, or declare its encoding")))
        }
    }
}

fn declared(bytes: &[u8]) -> Result<&'static encoding_rs::Encoding, Refusal> {
    let Some(name) = coding_comment(bytes) else { return Ok(UTF_8) };
    let dashed = name.to_ascii_lowercase().replace('_', "-");
    let label = PYTHON_NAMES.iter().find(|(python, _)| *python == dashed).map_or(&*dashed, |(_, label)| label);
    // Python takes these with any suffix, as in Emacs's `utf-8-unix`.
    let label = ["utf-8", "latin-1"].into_iter().find(|stem| label.starts_with(&format!("{stem}-"))).unwrap_or(label);
    [label.to_owned(), label.replace('-', "")]
        .iter()
        .find_map(|label| encoding_rs::Encoding::for_label(label.as_bytes()))
        .filter(|encoding| encoding.is_ascii_compatible())
        .ok_or_else(|| Refusal(format!("declares the encoding `{name}`, which kerlint cannot read; save it as UTF-8")))
}

/// The name in a `coding:` comment on the first line, or on the second if the first holds no code.
fn coding_comment(mut bytes: &[u8]) -> Option<String> {
    for _ in 0..2 {
        let (line, rest) = bytes.split_at(memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len()));
        if line.trim_ascii_start().first().is_some_and(|&first| first != b'#') {
            return None;
        }
        for at in memchr::memmem::find_iter(line, b"coding") {
            if let [b':' | b'=', after @ ..] = &line[at + "coding".len()..] {
                let name =
                    after.trim_ascii_start().iter().take_while(|b| b.is_ascii_alphanumeric() || b"-_.".contains(b));
                let name: String = name.map(|&byte| char::from(byte)).collect();
                if !name.is_empty() {
                    return Some(name);
                }
            }
        }
        bytes = rest.strip_prefix(b"\r\n").or(rest.get(1..))?;
    }
    None
}
