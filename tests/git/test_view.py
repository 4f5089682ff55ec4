import pytest

from rebut.core.anchor import fragments
from rebut.git.repo import Repo
from rebut.git.view import View

SECRET = "not-for-anyone"


@pytest.mark.parametrize(
    ("quote", "is_there"),
    [
        ("connect('[masked]', retries)", True),
        ('connect("[mas', True),
        ('ked]", retries)', True),
        ("rows[0]", True),
        (f'connect("{SECRET}", retries)', False),
        ("rows[1]", False),
    ],
)
def test_a_quote_is_looked_for_in_the_masked_text(repo, tmp_path, quote, is_there):
    repo.commit({"app.py": f'connect("{SECRET}", retries)\nprint(rows[0])\n'})
    frozen = Repo(repo.root, tmp_path / "state")
    view = View(frozen.tree(frozen.tree_of(frozen.head)), lambda path: False, [SECRET])
    assert view.has_any("app.py", fragments(quote)) == is_there
    frozen.objects.close()
