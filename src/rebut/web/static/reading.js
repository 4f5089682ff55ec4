// What the served page and the single file share: keys, links into closed findings, and copying.
"use strict";

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  for (let part = target; part; part = part.parentElement) if (part.matches("details")) part.open = true;
}
addEventListener("hashchange", reveal);
reveal();

function step(by) {
  const findings = [...document.querySelectorAll(".finding")];
  const at = findings.indexOf(document.activeElement.closest(".finding"));
  const next = at < 0 ? findings.find((each) => each.getBoundingClientRect().bottom > 0) : findings[at + by];
  next?.querySelector("summary").focus({ preventScroll: true });
  next?.scrollIntoView();
}

addEventListener("keydown", (event) => {
  const typing = event.target.closest("dialog, textarea, select, input:not([type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j") step(1);
  if (event.key === "k") step(-1);
  if (event.key === "x") document.activeElement.closest(".finding")?.querySelector("[type=checkbox]")?.click();
});

addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button || button.textContent === button.dataset.copy) return;
  const label = button.textContent;
  await navigator.clipboard.writeText(button.previousElementSibling.textContent);
  button.textContent = button.dataset.copy;
  setTimeout(() => (button.textContent = label), 1200);
});
