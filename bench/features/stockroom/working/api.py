import store


def name(body, key):
    value = body.get(key)
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{key} must be a non-empty string")
    return value.strip()


def quantity(body):
    value = body.get("quantity")
    if type(value) is not int or not 0 < value <= 1_000_000:
        raise ValueError("quantity must be a whole number from 1 to 1000000")
    return value


def post_delivery(db, body):
    sku = name(body, "sku")
    store.deliver(db, sku, name(body, "location"), quantity(body))
    return 201, store.levels(db, sku)


def post_transfer(db, body):
    sku, source, target = name(body, "sku"), name(body, "source"), name(body, "target")
    if source == target:
        raise ValueError("source and target must differ")
    try:
        store.transfer(db, sku, source, target, quantity(body))
    except store.Shortage as error:
        return 409, {"error": str(error)}
    return 200, store.levels(db, sku)


POSTS = {"/deliveries": post_delivery, "/transfers": post_transfer}


def handle(db, method, path, body=None):
    if method == "GET" and path.startswith("/stock/"):
        return 200, store.levels(db, path.removeprefix("/stock/"))
    if method != "POST" or path not in POSTS:
        return 404, {"error": "not found"}
    if not isinstance(body, dict):
        return 400, {"error": "the body must be a JSON object"}
    try:
        return POSTS[path](db, body)
    except ValueError as error:
        return 400, {"error": str(error)}
