from . import text


def opening_hours(store):
    return store.get("opening_hours", "Saturdays, 10 to 1")


def set_opening_hours(store, hours):
    store.put("opening_hours", text.clean(hours))


def welcome_line(store):
    return store.get("welcome_line", "Welcome to the shed")


def set_welcome_line(store, line):
    store.put("welcome_line", text.clean(line))
