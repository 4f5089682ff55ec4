import { search, tableHtml } from './table.js';

const table = document.querySelector('#trails');
const box = document.querySelector('#search');
const status = document.querySelector('#status');
let trails = [];

function render() {
  const shown = search(trails, box.value);
  table.innerHTML = tableHtml(shown);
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
