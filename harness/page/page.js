"use strict";

// The address holds all that a reader has chosen, as #TARGET?FILTERS. A target is a run, or RUN.KEY for a part of one.
// Without this script, an open run shows every ruling and receipt.
document.documentElement.classList.add("scripted");

const FACETS = ["outcome", "cause", "rule", "model", "tool", "job", "label"];
const PAGE = 25;
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const form = byId("filters");
const index = JSON.parse(byId("index").textContent);
const texts = (numbers) => numbers.map((number) => index.texts[number]);
const kinds = index.kinds.map((kind) => Object.fromEntries(FACETS.map((name, place) => [name, texts(kind[place])])));
const runs = index.runs.map(([id, when, kind, ...own]) => {
  const [outcome, task, gist, answer, source, ...ids] = texts(own);
  const origin = source || id.slice("run-".length);
  return { id, when, outcome, task, gist, answer, origin, ids, facets: kinds[kind], element: byId(id) };
});
let target = "";
let room = PAGE;
let opener = null;

// Listing and filtering

function words(run) {
  if (run.words) return run.words;
  const parts = run.element ? all(".text, .ruling q", run.element).map((part) => part.textContent) : [];
  const own = [run.task, run.gist, run.answer, run.origin, run.ids, Object.values(run.facets)];
  return (run.words = [...own, ...parts].join("\n").toLowerCase());
}

function filters() {
  return [...new FormData(form)].filter(([, value]) => value.trim());
}

function fitting() {
  return filters().reduce((left, [name, value]) => {
    if (name !== "text") return left.filter((run) => run.facets[name].includes(value));
    const wanted = value.toLowerCase().trim().split(/\s+/);
    return left.filter((run) => wanted.every((word) => words(run).includes(word)));
  }, runs);
}

function brief(run) {
  const element = byId("brief").content.firstElementChild.cloneNode(true);
  const title = [...run.facets.job, run.task || "(no task)"].join(" · ");
  const slots = { ...run, title, model: run.facets.model[0] };
  for (const slot of all("[data-slot]", element)) slot.textContent = slots[slot.dataset.slot];
  const isHollow = ["needs attention", "nothing checked"].some((each) => run.facets.outcome.includes(each));
  element.querySelector(".label").dataset.status = isHollow && /done|passed/.test(run.outcome) ? "muted" : run.outcome;
  for (const badge of all(".badges .label + .label", element)) {
    if (!run.facets.label.includes(badge.dataset.status)) badge.remove();
  }
  element.id = run.id;
  return element;
}

// A linked run is listed first if the filters or the page's length would leave it out.
function list(linked) {
  const found = fitting();
  const shown = found.slice(0, room);
  if (linked && !shown.includes(linked)) shown.unshift(linked);
  byId("list").replaceChildren(...shown.map((run) => (run.element ??= brief(run))));
  // Moving an element resets its scrolling.
  all(".run[open]:has(.chosen)").forEach(showMarks);
  byId("more").hidden = found.length <= room;
  byId("clear").hidden = !filters().length;
  const count = `${runs.length.toLocaleString("en")} ${runs.length === 1 ? "run" : "runs"}`;
  const status = filters().length ? `${found.length.toLocaleString("en")} of ${count}` : count;
  byId("count").firstElementChild.textContent = status;
}

function fillFilters() {
  for (const select of all("select", form)) {
    const counts = new Map();
    for (const run of runs) for (const value of run.facets[select.name]) counts.set(value, (counts.get(value) ?? 0) + 1);
    for (const [value, count] of [...counts].sort((one, other) => other[1] - one[1] || one[0].localeCompare(other[0]))) {
      select.add(new Option(`${value} (${count.toLocaleString("en")})`, value));
    }
    select.hidden = !counts.size || (select.name === "label" && counts.size === 1 && counts.has("none"));
  }
}

function setFilters(wanted) {
  for (const field of form.elements) {
    const value = wanted.get(field.name) ?? "";
    // A link may name a value that this report no longer holds, and must then find nothing.
    if (field.options && ![...field.options].some((option) => option.value === value)) {
      field.add(new Option(`${value} (0)`, value));
    }
    field.value = value;
    if (value) field.hidden = false;
  }
  room = PAGE;
}

function remember(method = "replaceState") {
  const query = new URLSearchParams(filters()).toString();
  history[method](null, "", `#${target}${query && "?"}${query}`);
}

// Choosing a claim, a cause or a call

function choose(run, key) {
  const parts = new Map(all("[data-key]", run).map((each) => [each.dataset.key, each]));
  const part = parts.get(key);
  for (const old of all(".chosen", run)) old.classList.remove("chosen");
  for (const slot of all(".options", run)) slot.textContent = part?.dataset.options ?? "";
  if (!part) return;
  const cited = part.dataset.cites.split(" ").map((each) => parts.get(each)).filter(Boolean);
  const marks = all(`[data-for~="${part.dataset.marks ?? key}"]`, run);
  for (const each of [part, ...cited, ...marks]) each.classList.add("chosen");
  for (const receipt of cited) {
    const fold = receipt.querySelector("details");
    if (fold) fold.open = Boolean(fold.querySelector(".chosen"));
  }
  showMarks(run);
}

function showMarks(run) {
  for (const box of all(".receipt.chosen .code", run)) {
    // Where the claim marks nothing, a failed call still shows its error.
    const mark = box.querySelector(".chosen") ?? box.querySelector(`[data-for~="${box.closest(".receipt").dataset.key}"]`);
    box.scrollTop = mark ? mark.offsetTop - box.clientHeight / 3 : 0;
  }
  const evidence = run.querySelector(".evidence");
  const first = evidence.querySelector("mark.chosen");
  evidence.scrollTop = 0;
  if (first) evidence.scrollTop = first.getBoundingClientRect().top + 48 - evidence.getBoundingClientRect().bottom;
}

function unfold(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

// On a narrow screen the evidence leaves the flow of the page, which must not move what the reader is looking at.
function keepingPlace(element, change) {
  const before = element.getBoundingClientRect().top;
  change();
  scrollBy(0, element.getBoundingClientRect().top - before);
}

function pick(link) {
  const run = link.closest(".run");
  const evidence = run.querySelector(".evidence");
  keepingPlace(link, () => {
    for (const sheet of all(".sheet")) sheet.classList.remove("sheet");
    evidence.classList.add("sheet");
    choose(run, link.hash.slice(run.id.length + 2));
  });
  const isSheet = getComputedStyle(evidence).position === "fixed";
  const covered = link.getBoundingClientRect().top + 48 - evidence.getBoundingClientRect().top;
  if (isSheet && covered > 0) scrollBy(0, covered);
  [opener, target] = [link, link.hash.slice(1)];
  remember();
}

function goTo(link) {
  unfold(link);
  link.scrollIntoView({ block: "nearest" });
  pick(link);
}

function step(run, by) {
  // A claim that encloses another stands in several pieces.
  const links = [...new Map(all(".answer .claim", run).map((link) => [link.hash, link])).values()];
  const key = run.querySelector(".ruling.chosen")?.dataset.key;
  const now = links.findIndex((link) => link.hash === `#${run.id}.${key}`);
  if (links.length) goTo(links.at((Math.max(now, by < 0 ? 0 : -1) + by) % links.length));
}

function close() {
  const sheet = document.querySelector(".sheet");
  if (!sheet) return;
  keepingPlace(opener, () => sheet.classList.remove("sheet"));
  opener.focus({ preventScroll: true });
}

function openOnCause(run) {
  if (run.matches(".run[open][data-cause]") && !run.querySelector(".chosen")) choose(run, run.dataset.cause);
}

function follow() {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const run = runs.find((each) => each.id === place.split(".")[0]);
  target = place;
  // The page may have been rewritten, so an old scroll position means nothing.
  history.scrollRestoration = "manual";
  setFilters(new URLSearchParams(query));
  list(run);
  byId("lost").hidden = Boolean(run) || !place.startsWith("run-");
  if (!run) return byId(place.startsWith("run-") ? "runs" : place)?.scrollIntoView();
  run.element.open = true;
  openOnCause(run.element);
  run.element.scrollIntoView();
  const link = place === run.id ? null : all("a", run.element).find((each) => each.hash === `#${place}`);
  if (link) goTo(link);
  (link ?? run.element.firstElementChild).focus({ preventScroll: true });
}

function filterBy(wanted) {
  setFilters(wanted);
  target = "runs";
  remember("pushState");
  list();
  byId("runs").focus({ preventScroll: true });
  byId("runs").scrollIntoView();
}

function copy(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  // A page that is served without TLS has no clipboard, and the selection has to do.
  navigator.clipboard?.writeText(command.textContent).then(() => {
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

function onClick(event) {
  const control = event.target.closest("a, button, .run > summary");
  const run = control?.closest(".run");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (control.matches("summary")) {
    target = run.open ? "" : run.id;
    remember();
  } else if (control.dataset.facet) {
    event.preventDefault();
    filterBy(new Map([[control.dataset.facet, control.dataset.value]]));
  } else if (run && control.hash?.startsWith(`#${run.id}.`)) {
    event.preventDefault();
    // Enter on the claim that is chosen already leads into its evidence, and Escape leads back.
    const isAgain = event.detail === 0 && control === opener && run.querySelector(".sheet");
    if (isAgain) run.querySelector(".evidence").focus({ preventScroll: true });
    else pick(control);
  } else if (control.dataset.step) step(run, Number(control.dataset.step));
  else if (control.matches(".close")) close();
  else if (control.matches(".copy")) copy(control);
  else if (control.id === "clear") filterBy(new Map());
  else if (control.id === "more") {
    const next = fitting()[room];
    room += 4 * PAGE;
    list();
    next.element.firstElementChild.focus({ preventScroll: true });
  }
}

if (form) {
  fillFilters();
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    [room, target] = [PAGE, "runs"];
    list();
    remember();
  });
  document.addEventListener("click", onClick);
  document.addEventListener("keydown", ({ key }) => key === "Escape" && close());
  document.addEventListener("toggle", (event) => openOnCause(event.target), true);
  addEventListener("hashchange", follow);
  all(".run[open]").forEach(openOnCause);
  follow();
}
