from tutorlens.text.words import body, tokens, unformatted


def test_formatting_leaves_no_trace():
    plain, fancy = "Check 3 x 4. Is it 7?", "Hi Sam! 😊\n\n1. **Check** \\(3 \\times 4\\).\n2. Is it $7$? 👍"
    assert tokens(body(fancy)) == tokens(plain)
    assert unformatted(fancy) == unformatted(f"{plain} {plain}") == plain
