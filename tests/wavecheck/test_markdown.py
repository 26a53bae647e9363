"""Links and blocks of code are found as CommonMark reads them, and nothing else changes."""

import pytest

from wavecheck.markdown import relink, replace_code_blocks, without_links


def test_links_move_and_code_is_left_alone():
    places = {"docs/a b.md": "there.md", "logo.png": "../logo.png"}
    kept = "`k[0](g)` [web](https://example.org/x) [up](#top)\n```\nk[0](g)\n```\n"
    text = kept + "[`a`](a%20b.md#part) [gone](gone.md) [![logo](../logo.png)](a%20b.md)"
    assert relink(text, "docs/x.md", places.get) == kept + "[`a`](there.md#part) gone [![logo](../logo.png)](there.md)"


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("[a](<a b.md>) [b]( a%20b.md 'Title' )", "[a](new.md) [b]( new.md 'Title' )"),
        ("[a](f(1).md)", "[a](new.md)"),
        ("> - one\r\n>   [two\r\n>   lines](x.md)\r\n", "> - one\r\n>   [two\r\n>   lines](new.md)\r\n"),
        ("<details>\n[a](x.md)\n</details>", "<details>\n[a](new.md)\n</details>"),
        ("| a |\n|---|\n| [é\u2028](x.md) |", "| a |\n|---|\n| [é\u2028](new.md) |"),
        ("    k[0](g)\n\n\\[a](x.md) ``a`[0](g)`` [empty]()", None),
        ("> ```\n> k[0](g)\n> ```", None),
        ("```\nk[0](g)", None),
    ],
)
def test_each_spelling_of_a_link(text, moved):
    assert relink(text, "x.md", lambda path: "new.md") == (moved or text)


def test_only_the_words_of_a_link_are_kept():
    assert without_links("[![a](b.png)](https://example.org) `k[0](g)`") == "a `k[0](g)`"


def test_a_block_of_code_is_replaced_whole():
    text = "a\n\n````\n```\nb\n````\n\n- c\n  ~~~\n  d\n  ~~~\n"
    assert replace_code_blocks(text, str.upper) == text.replace("b", "B").replace("d", "D")
