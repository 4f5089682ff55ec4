import pytest

APP = {"app/__init__.py": "", "app/main.py": "from app import cart\nprint(cart.total())\n"}
CART = "def total():\n    return 1\n"
NEW = "def discount(price):\n    return price / 2\n"
TEST = {"tests/test_cart.py": "from app import cart\ndef test_it(c):\n    assert c.discount(2) == 1\n"}


@pytest.mark.parametrize(
    "more",
    [{}, {"README.md": "Now with discount."}, {"app/main.py": "from app.cart import total, discount\n# discount\n"}],
)
def test_never_wired_in(found, more):
    after = {"app/cart.py": CART + NEW, **TEST, **more}
    assert found({**APP, "app/cart.py": CART}, after) == ["test-only P2 app/cart.py:3"]


@pytest.mark.parametrize(
    "more",
    [
        {"app/main.py": "from app import cart\nprint(cart.discount(1))\n"},
        {"app/__init__.py": "from .cart import discount\n"},
        {"app/cart.py": f"{CART}{NEW}__all__ = ['discount']\n"},
        {"app/cart.py": f"import web\n{CART}@web.route('/')\n{NEW}"},
        {"app/cart.py": f"import web\n{CART}class A(web.View):\n    def discount(self):\n        return self\n"},
        {"pyproject.toml": "[project.scripts]\nd = 'app.cart:discount'\n"},
        {"pyproject.toml": "[build-system]\n"},
    ],
)
def test_used_from_elsewhere_or_public(found, more):
    assert found({**APP, "app/cart.py": CART}, {"app/cart.py": CART + NEW, **TEST, **more}) == []


def test_a_new_class_is_one_signal(found):
    new = "class Rule:\n    def discount(self):\n        return self\n"
    test = "from app.rule import Rule\ndef test_it():\n    assert Rule().discount()\n"
    after = {"app/rule.py": new, "tests/test_rule.py": test}
    assert found({**APP, "app/cart.py": CART}, after) == ["test-only P2 app/rule.py:1"]


def test_a_word_in_a_sentence_is_no_test(probe):
    assert probe({}, {"a.py": "def _weigh(x):\n    return x\n", "tests/test_a.py": "X = 'we _weigh it'\n"}) == []
