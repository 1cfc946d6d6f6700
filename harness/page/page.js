"use strict";

// Without this script every ruling and receipt stays in view.
document.documentElement.classList.add("scripted");

function choose(run, claim, receipt) {
  const ruling = run.querySelector(`[data-ruling="${claim}"]`);
  const cited = run.querySelector(`[data-receipt="${ruling ? ruling.dataset.cites : receipt}"]`);
  for (const old of run.querySelectorAll(".chosen")) old.classList.remove("chosen");
  for (const part of [ruling, cited, ...run.querySelectorAll(`[data-for~="${claim}"]`)]) part?.classList.add("chosen");
  for (const sign of run.querySelectorAll(".sign")) sign.setAttribute("aria-pressed", sign.dataset.claim === claim);
  const mark = cited?.querySelector("mark.chosen");
  if (mark) mark.parentElement.scrollTop = mark.offsetTop - mark.parentElement.clientHeight / 3;
}

function chooseFirst(run) {
  if (!run.matches(".run[open]") || run.querySelector(".chosen")) return;
  const claim = run.querySelector(".failing [data-claim]") ?? run.querySelector(".sign");
  choose(run, claim?.dataset.claim, [...run.querySelectorAll("[data-receipt]")].at(-1)?.dataset.receipt);
}

function reveal(hash) {
  const run = document.getElementById(hash.slice(1));
  for (let fold = run?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  run?.scrollIntoView();
}

document.addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (link) reveal(link.hash);
  const control = target.closest("[data-claim], [data-show]");
  if (!control) return;
  const run = control.closest(".run");
  choose(run, control.dataset.claim, control.dataset.show);
  run.querySelector(".evidence").scrollIntoView({ block: "nearest" });
});
document.addEventListener("toggle", ({ target }) => chooseFirst(target), true);
document.querySelectorAll(".run[open]").forEach(chooseFirst);
reveal(location.hash);
