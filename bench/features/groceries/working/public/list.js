export function add(items, name, now = Date.now()) {
  if (!name.trim()) return items;
  const id = Math.max(now, ...items.map((item) => item.id + 1));
  return [...items, { id, name: name.trim(), done: false }];
}

export function toggle(items, id) {
  return items.map((item) => (item.id === id ? { ...item, done: !item.done } : item));
}

export function remove(items, id) {
  return items.filter((item) => item.id !== id);
}

export function restore(items, item) {
  return [...remove(items, item.id), item].sort((a, b) => a.id - b.id);
}
