import { nextOrder, search, sorted, tableHtml } from './table.js';

const table = document.querySelector('#trails');
const box = document.querySelector('#search');
const status = document.querySelector('#status');
let trails = [];
let order = null;

function render() {
  const shown = search(trails, box.value);
  table.innerHTML = tableHtml(sorted(shown, order), order);
  status.textContent = `${shown.length} of ${trails.length} trails`;
}

async function load() {
  try {
    trails = await (await fetch('/trails.json')).json();
    render();
  } catch {
    status.textContent = 'The trails could not be loaded.';
  }
}

render();
load();
box.addEventListener('input', render);
table.tHead.addEventListener('click', (event) => {
  const key = event.target.closest('button')?.dataset.key;
  if (!key) return;
  order = nextOrder(order, key);
  render();
  table.querySelector(`[data-key="${key}"]`).focus();
});
