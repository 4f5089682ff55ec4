// The served page: it sends forms, and keeps itself current without disturbing whoever reads it.
"use strict";

const LOOK_MS = 1500;
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const sent = new WeakMap(); // Each part as the server sent it, before anyone opened or ticked anything in it.
let version = document.body.dataset.version;
let looking = Promise.resolve();

function remember(part) {
  sent.set(part, part.outerHTML);
  for (const inner of part.querySelectorAll("[data-live] > *")) sent.set(inner, inner.outerHTML);
}

// Of a part that is marked as live, only the children that differ are replaced.
function update(part, fresh) {
  const known = new Map([...part.children].map((child) => [child.id || sent.get(child), child]));
  const children = [...fresh.children].map((child) => {
    const old = known.get(child.id || child.outerHTML);
    known.delete(child.id || child.outerHTML);
    if (old?.matches("[data-live]")) return update(old, child);
    if (old && (sent.get(old) === child.outerHTML || old.matches("dialog[open]"))) return old;
    remember(child);
    if (old) carryOver(old, child);
    return child;
  });
  // An open form stays, with what was typed, even if what it is about has gone.
  children.push(...[...part.children].filter((child) => child.matches("dialog[open]") && !children.includes(child)));
  for (const child of [...part.children]) if (!children.includes(child)) child.remove();
  let next = part.firstElementChild;
  for (const child of children) {
    // Moving an open dialog would end its hold on the page and take its focus.
    if (child === next) next = next.nextElementSibling;
    else if (!child.matches("dialog[open]")) part.insertBefore(child, next);
  }
  Object.assign(part.dataset, fresh.dataset);
  return part;
}

function carryOver(old, fresh) {
  for (const each of old.querySelectorAll("details[id], [type=checkbox][id]")) {
    const same = fresh.querySelector(`#${CSS.escape(each.id)}`);
    if (same) Object.assign(same, each.matches("details") ? { open: each.open } : { checked: each.checked });
  }
}

async function look() {
  const lost = document.getElementById("lost");
  const reply = await fetch(location.href, { headers: { "If-None-Match": version } }).catch(() => null);
  lost.hidden = reply !== null && reply.status !== 403;
  lost.textContent = lost.hidden ? "" : document.body.dataset.lost;
  countSelected();
  if (!lost.hidden || reply.status === 304) return;
  const fresh = parse(await reply.text());
  const offered = document.getElementById("repair");
  const focused = document.activeElement.closest("[id]")?.id;
  for (const part of fresh.querySelectorAll("body > [data-live]")) update(document.getElementById(part.id), part);
  if (focused && document.activeElement === document.body) {
    document.getElementById(focused)?.querySelector("summary, button")?.focus({ preventScroll: true });
  }
  if (![offered, null].includes(document.getElementById("repair"))) scrollTo(0, 0);
  document.title = fresh.title;
  version = fresh.body.dataset.version;
  watchCode();
  countSelected();
}

const refresh = () => (looking = looking.then(look).catch(console.warn));

async function keepLooking() {
  if (!document.hidden) await refresh();
  setTimeout(keepLooking, LOOK_MS);
}

const nearing = new IntersectionObserver(
  async (entries) => {
    const places = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
    if (!places.length) return;
    places.forEach((place) => nearing.unobserve(place));
    const round = document.getElementById("columns").dataset.round;
    const query = new URLSearchParams([["round", round], ...places.map((place) => ["finding", place.dataset.code])]);
    const fresh = parse(await (await fetch(`code?${query}`)).text());
    for (const place of places) place.replaceWith(fresh.querySelector(`[data-code="${place.dataset.code}"] > *`) ?? "");
  },
  { rootMargin: "1500px" },
);
const watchCode = () => document.querySelectorAll("[data-code]").forEach((place) => nearing.observe(place));

function countSelected() {
  const names = [...document.querySelectorAll("[name=finding]:checked")].map((box) => box.value);
  for (const place of document.querySelectorAll("[data-selected]")) place.textContent = names.join(", ");
}
addEventListener("change", countSelected);

addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy) return;
  const refusal = form.querySelector(".refusal");
  const body = new URLSearchParams(new FormData(form, event.submitter));
  form.ariaBusy = "true";
  const reply = await fetch(event.submitter?.getAttribute("formaction") ?? form.getAttribute("action"), { method: "POST", body }).catch(() => null);
  const trouble = reply ? await reply.text() : document.body.dataset.lost;
  form.ariaBusy = null;
  if (refusal) refusal.textContent = trouble;
  else if (trouble) alert(trouble);
  if (trouble) return refusal?.scrollIntoView({ block: "nearest" });
  form.closest("dialog")?.close();
  for (const box of form.querySelectorAll("[name=allow], #more-options input, #fix [name=retry]")) box.checked = false;
  if (form.id === "fix-form") document.querySelectorAll("[name=finding]").forEach((box) => (box.checked = false));
  if (form.id === "start-form" && location.search) location.assign("./");
  refresh();
});

// A next step opens its form with the fields that it needs.
function fill(form, fields) {
  for (const field of form.elements) {
    const values = fields[field.name];
    if (!values) continue;
    if (field.type !== "checkbox") field.value = values[0];
    else if (field.name === "run") Object.assign(field, { checked: values.length > 0, value: values[0] ?? "default" });
    else field.checked = values.includes(field.value);
    if (field.checked) field.closest("dialog details")?.setAttribute("open", "");
  }
  countSelected();
}

function ask(dialog, id, fields) {
  const field = dialog.querySelector("[name=id]");
  // What was typed stays for as long as the form is about the same thing.
  if (field && field.value !== id) {
    field.form.reset();
    field.value = dialog.querySelector("[data-shows]").textContent = id;
  }
  dialog.querySelector(".refusal").textContent = "";
  if (fields) fill(dialog.querySelector("form"), JSON.parse(fields));
  dialog.showModal();
}

// A form that is marked as fresh opens with what is stored now, and not with what was typed and cancelled.
async function openForm(name, id, fields) {
  if (document.getElementById(name).querySelector("[data-fresh]")) await refresh();
  const dialog = document.getElementById(name);
  if (!dialog) return;
  if (dialog.querySelector("[data-fresh]")) dialog.querySelector("form").reset();
  ask(dialog, id, fields);
}

const prefer = (name, value) => (document.cookie = `rebut-${name}=${value}; path=/; max-age=31536000; samesite=strict`);

addEventListener("click", (event) => {
  const data = event.target.closest("button")?.dataset ?? {};
  if (data.open) openForm(data.open, data.id, data.fields);
  if ("close" in data) event.target.closest("dialog").close();
  if (data.lang) {
    prefer("lang", data.lang);
    location.reload();
  }
  if ("switchTheme" in data) {
    const root = document.documentElement.dataset;
    const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    prefer("theme", (root.theme = dark ? "light" : "dark"));
  }
});

document.querySelectorAll("body > [data-live]").forEach(remember);
watchCode();
countSelected();
setTimeout(keepLooking, LOOK_MS);
