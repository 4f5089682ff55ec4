import { add, remove, toggle } from './list.js';

const load = () => JSON.parse(localStorage.getItem('groceries') ?? '[]');
const save = (items) => localStorage.setItem('groceries', JSON.stringify(items));
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

function toast(text) {
  const box = element('div', { className: 'toast', textContent: text });
  document.querySelector('#toasts').append(box);
  setTimeout(() => box.remove(), 3000);
}

function row(item) {
  const tick = element('input', { type: 'checkbox', checked: item.done });
  tick.addEventListener('change', () => save(toggle(load(), item.id)));
  const label = element('label');
  label.append(tick, ` ${item.name}`);
  const button = element('button', { textContent: 'Remove' });
  button.addEventListener('click', () => {
    save(remove(load(), item.id));
    render();
    toast(`Removed ${item.name}`);
  });
  const li = element('li');
  li.append(label, button);
  return li;
}

function render() {
  document.querySelector('#items').replaceChildren(...load().map(row));
}

document.querySelector('#add').addEventListener('submit', (event) => {
  event.preventDefault();
  save(add(load(), document.querySelector('#name').value));
  event.target.reset();
  render();
});
render();
