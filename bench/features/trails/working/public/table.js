const COLUMNS = [
  { key: 'name', label: 'Trail' },
  { key: 'km', label: 'Length (km)' },
  { key: 'climb', label: 'Climb (m)' },
];

const escape = (value) => String(value).replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);

export function search(trails, text) {
  return trails.filter((trail) => trail.name.toLowerCase().includes(text.trim().toLowerCase()));
}

export function nextOrder(order, key) {
  const reverse = order?.key === key && order.direction === 'ascending';
  return { key, direction: reverse ? 'descending' : 'ascending' };
}

export function sorted(trails, order) {
  if (!order) return trails;
  const compare = (a, b) => (typeof a === 'number' ? a - b : a.localeCompare(b));
  const sign = order.direction === 'ascending' ? 1 : -1;
  return [...trails].sort((a, b) => sign * compare(a[order.key], b[order.key]));
}

export function tableHtml(trails, order) {
  const head = COLUMNS.map(({ key, label }) => {
    const direction = order?.key === key ? order.direction : 'none';
    return `<th aria-sort="${direction}"><button data-key="${key}">${label}</button></th>`;
  }).join('');
  const cells = (trail) => COLUMNS.map(({ key }) => `<td>${escape(trail[key])}</td>`).join('');
  const body = trails.map((trail) => `<tr>${cells(trail)}</tr>`).join('');
  return `<thead><tr>${head}</tr></thead><tbody>${body}</tbody>`;
}
