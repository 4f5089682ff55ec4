from html import escape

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


def row(option, count):
    return (
        f'<li><span class="name">{escape(option)}</span>'
        f'<span class="count">{count} {"vote" if count == 1 else "votes"}</span>'
        f'<button name="option" value="{escape(option)}">Vote</button>'
        "</li>"
    )


def page(counts):
    rows = "".join(row(option, count) for option, count in counts.items())
    return PAGE.format(rows=rows, total=sum(counts.values()))
