from html import escape

from poll import shares

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lunch poll</title>
<link rel="stylesheet" href="/style.css">
<h1>Where do we eat?</h1>
<form method="post" action="/vote"><ul>{rows}</ul></form>
<p>Votes so far: {total}</p>
</html>"""


def bar(share):
    return f'<svg class="bar" aria-hidden="true"><rect class="fill" height="100%" style="width: {share}%"/></svg>'


def row(option, count, share):
    return (
        f'<li><span class="name">{escape(option)}</span>'
        f'<span class="count">{count} {"vote" if count == 1 else "votes"}</span>'
        f'<span class="share">{share}%</span>'
        f'<button name="option" value="{escape(option)}">Vote</button>'
        f"{bar(share)}</li>"
    )


def page(counts):
    percent = shares(counts)
    rows = "".join(row(option, count, percent[option]) for option, count in counts.items())
    return PAGE.format(rows=rows, total=sum(counts.values()))
