import json
from copy import deepcopy


class Store:
    def __init__(self, saved="{}"):
        self._data = json.loads(saved)

    def get(self, key, default=None):
        return deepcopy(self._data.get(key, default))

    def put(self, key, value):
        self._data[key] = deepcopy(value)

    def delete(self, key):
        del self._data[key]

    def values(self, prefix):
        return [self.get(key) for key in self._data if key.startswith(prefix)]

    def dump(self):
        return json.dumps(self._data)
