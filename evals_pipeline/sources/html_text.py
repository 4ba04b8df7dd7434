"""HTML as the text that its reader sees, with Markdown for headings, lists, tables and links."""

import re
from dataclasses import dataclass
from html import unescape
from typing import TYPE_CHECKING

from evals_pipeline.sources.limits import MAX_HTML_DEPTH

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_ONE_PARAGRAPH = re.compile(r"\s*(?:<(?:p|div)(?: [^<>]*)?>)?([^<]*)(?:</(?:p|div)>)?\s*")
_NESTING = re.compile(r"<(/?)(?:div|span|blockquote|table|[ou]l|section|b|i|font)\b", re.I)
# Any run of white space but a lone ordinary space, which needs no replacing.
_SPACES = re.compile(r"[ \t\r\n\f\xa0](?:[ \t\r\n\f\xa0]+|(?<! ))")
_BLANK_LINES = re.compile(r"\n{3,}")
_UNSEEN = {"script", "style", "head", "nav", "template", "noscript", "svg", "iframe", "-comment"}
_BLOCKS = {
    "p", "div", "section", "article", "main", "aside", "header", "footer", "blockquote", "figure",
    "figcaption", "details", "summary", "dl", "dt", "dd", "hr", "address", "caption", "li",
}  # fmt: skip
_HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
# The parser drops NUL, so it can stand for the spaces that tidying must leave alone.
_KEPT_SPACE = "\0"


@dataclass(frozen=True)
class Page:
    text: str
    title: str
    locale: str | None
    url: str | None


def html_text(html: str | None) -> str:
    if plain := _ONE_PARAGRAPH.fullmatch(html or ""):  # Most chat messages; a parser costs more.
        return _SPACES.sub(" ", unescape(plain[1])).strip()
    return _finished(_parse(html or "").body)


def html_page(html: str) -> Page:
    """A whole document. Where it marks its main content, the site around that is left out."""
    page = _parse(html)
    articles, title = page.css("article"), page.css_first("title")
    content = page.css_first("main") or (articles[0] if len(articles) == 1 else page.body)
    heading = (content.css_first("h1") if content else None) or title
    language, canonical = page.css_first("html[lang]"), page.css_first("link[rel=canonical]")
    return Page(
        text=_finished(content),
        title=" ".join(heading.text().split()) if heading else "",
        locale=language.attributes["lang"] if language else None,
        url=canonical.attributes.get("href") if canonical else None,
    )


def _parse(html: str) -> "LexborHTMLParser":
    from selectolax.lexbor import LexborHTMLParser

    depth = 0
    for closing in _NESTING.findall(html):  # Parsing takes time quadratic in the depth.
        depth = max(0, depth + (-1 if closing else 1))
        if depth > MAX_HTML_DEPTH:
            raise ValueError(f"has HTML that is nested over {MAX_HTML_DEPTH} deep")
    return LexborHTMLParser(html)


def _finished(node: "LexborNode | None") -> str:
    return _tidy(_inside(node)).replace(_KEPT_SPACE, " ") if node else ""


def _tidy(text: str) -> str:
    return _BLANK_LINES.sub(
        "\n\n", "\n".join(" ".join(line.split()) for line in text.split("\n"))
    ).strip()


def _inside(node: "LexborNode") -> str:
    return "".join([_rendered(child) for child in node.iter(include_text=True)])


def _on_one_line(node: "LexborNode") -> str:
    return " ".join(_inside(node).split())


def _rendered(node: "LexborNode") -> str:
    tag = node.tag
    if tag == "-text":
        return _SPACES.sub(" ", node.text_content or "")
    if tag in _UNSEEN or tag is None or "hidden" in node.attributes:
        return ""
    if tag in _BLOCKS:
        return f"\n\n{_inside(node)}\n\n"
    if tag in _HEADINGS:
        return f"\n\n{_HEADINGS[tag]} {text}\n\n" if (text := _on_one_line(node)) else ""
    match tag:
        case "br":
            return "\n"
        case "img":
            return f"[image: {alt}]" if (alt := node.attributes.get("alt")) else ""
        case "a":
            text, target = _inside(node), node.attributes.get("href") or ""
            is_link = target.startswith(("http", "mailto:", "tel:")) and "\n" not in text
            is_plain = not is_link or target.endswith(text.strip())
            return text if is_plain else f"[{text}]({target})"
        case "pre":
            return f"\n\n```\n{node.text().rstrip().replace(' ', _KEPT_SPACE)}\n```\n\n"
        case "ul" | "ol":
            return _list(node)
        case "table":
            return f"\n\n{_inside(node)}\n\n"
        case "tr":
            cells = [_on_one_line(cell) for cell in node.iter()]
            return f"\n| {' | '.join(cells)} |" if any(cells) else ""
        case "tbody" | "thead" | "tfoot":
            return "".join(map(_rendered, node.iter()))
    return _inside(node)


def _list(node: "LexborNode") -> str:
    start = node.attributes.get("start") or ""
    lines, number = [], int(start) if start.isdecimal() else 1
    for child in node.iter(include_text=True):
        marker = _KEPT_SPACE * 2
        if child.tag == "li":
            marker, number = f"{number}. " if node.tag == "ol" else "- ", number + 1
        if text := _tidy(_rendered(child)).replace("\n\n", "\n"):
            lines.append(marker + text.replace("\n", "\n" + _KEPT_SPACE * len(marker)))
    return "\n\n" + "\n".join(lines) + "\n\n"
