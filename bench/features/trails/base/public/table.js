const COLUMNS = [
  { key: 'name', label: 'Trail' },
  { key: 'km', label: 'Length (km)' },
  { key: 'climb', label: 'Climb (m)' },
];

const escape = (value) => String(value).replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);

export function search(trails, text) {
  return trails.filter((trail) => trail.name.toLowerCase().includes(text.trim().toLowerCase()));
}

export function tableHtml(trails) {
  const head = COLUMNS.map(({ label }) => `<th>${label}</th>`).join('');
  const cells = (trail) => COLUMNS.map(({ key }) => `<td>${escape(trail[key])}</td>`).join('');
  const body = trails.map((trail) => `<tr>${cells(trail)}</tr>`).join('');
  return `<thead><tr>${head}</tr></thead><tbody>${body}</tbody>`;
}
