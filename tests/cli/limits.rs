use super::*;

#[test]
fn deep_nesting_is_refused_by_name() {
    let blocks: String = (0..1200).map(|depth| format!("{}if x:\n", " ".repeat(depth))).collect();
    let mut texts = vec![blocks + &" ".repeat(1200) + "pass", format!("x = f'{{{}}}'", "(".repeat(200_000))];
    texts.push(format!("x = 1{}", "+1".repeat(500_000)));
    for opener in
        ["(", "[", "{", "(]", "-", "not ", "lambda a, b: ", "a if b else ", "a.", "a**", "f'{", "await ", "yield a, "]
    {
        // The first passes the check of the text, and so must fit on the parser's stack.
        texts.extend([2900, 5900, 200_000].map(|count| format!("x = {}a", opener.repeat(count))));
    }
    texts.push(format!("x = {}a", "a or b and c == (".repeat(5900)));
    for text in texts {
        let sandbox = Sandbox::with([("a.py", text.as_str()), ("b.py", "")]);
        let found = sandbox.run(&["--output-format", "concise"]).stdout;
        let is_refused =
            found.starts_with("a.py:1:1: error[unreadable-file] the file nests its code deeper than the limit");
        assert!(is_refused || text.len() < 20_000 && found.contains("[syntax-error]"), "{}: {found}", &text[..30]);
    }
}

#[test]
fn code_within_the_limits_is_analysed() {
    let long = format!(
        "n = 1{}\nm = {}1{}\nt = [{}]\n",
        "+1".repeat(900),
        "[".repeat(200),
        "]".repeat(200),
        "(-1.5, f(2)), ".repeat(20_000)
    );
    assert_eq!(script(format!("{FAULTY}{long}")).found(&[]), ["a.py:4:5: error[raw-tf-op]"]);
}

#[test]
fn a_statement_near_the_limit_gets_the_same_verdict_beside_a_long_one() {
    for signs in 995..=1001 {
        let deep = format!("{}a\n", "-".repeat(signs));
        let beside = format!("{deep}b = [{}]\n", "1, ".repeat(1000));
        assert_eq!(script(deep).found(&[]), script(beside).found(&[]), "{signs}");
    }
}

#[test]
fn a_long_chain_that_does_not_nest_is_no_deep_code() {
    let chains = format!("{}a = {}b\n", "f(-1)\n".repeat(4000), "b or b and b == ".repeat(4000));
    assert_eq!(script(format!("{FAULTY}{chains}")).found(&[]), ["a.py:4:5: error[raw-tf-op]"]);
}

#[test]
fn a_large_file_is_refused_by_name() {
    let sandbox = script("#".repeat((10 << 20) + 1));
    File::create(sandbox.path("b.ipynb")).unwrap().set_len((200 << 20) + 1).unwrap();
    let found = sandbox.run(&["--output-format", "concise"]).stdout;
    assert_has(&found, "a.py:1:1: error[unreadable-file] the file is larger than the limit of 10 MB");
    assert_has(&found, "b.ipynb:1:1: error[unreadable-file] the file is larger than the limit of 200 MB");
}

#[test]
fn runaway_programs_end_and_the_rest_is_analysed() {
    let branches: String =
        (0..40).map(|n| format!("def f{n}(a):\n    return f{0}(a + [0]) if c() else f{0}(a + [1])\n", n + 1)).collect();
    for code in [
        "a = [0]\nfor _ in range(10**9):\n    a = a + a\n",
        "a = 'ab' * 10**12\nb = [0] * 10**12\nc = 9 ** 9 ** 9 ** 9\n",
        "def f(n):\n    return f(n + 1) + f(n + 2)\nf(0)\n",
        "import a\nfrom a import *\n",
    ] {
        let found = script(format!("{code}{FAULTY}")).found(&[]);
        assert_eq!(found, [format!("a.py:{}:5: error[raw-tf-op]", code.lines().count() + 4)], "{code}");
    }
    // These use up the budget, so only what comes before them is certain to be found.
    assert_eq!(script(format!("{FAULTY}{branches}f0([])\n")).found(&[]), ["a.py:4:5: error[raw-tf-op]"]);
}
