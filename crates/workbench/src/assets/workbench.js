// The server renders every page. This script sends forms without losing other edits, asks for lint
// while the user types, follows a run that is under way, and binds the keys.

const TYPING_PAUSE_MS = 350;
const POLL_MS = 700;
const STATUS_MS = 4000;
const NO_ANSWER = "The workbench does not answer. Is it still running?";
const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

let queue = Promise.resolve();

/** Requests go one at a time, so that a late lint never overwrites what a save showed. */
function enqueue(work) {
  queue = queue
    .then(work)
    .catch(() => showStatus(NO_ANSWER));
}

function showStatus(text) {
  $("#status").textContent = text;
  clearTimeout(showStatus.timer);
  showStatus.timer = setTimeout(() => ($("#status").textContent = ""), STATUS_MS);
}

async function fetchPage(url, options) {
  const response = await fetch(url, options);
  const text = await response.text();
  return { response, text, page: new DOMParser().parseFromString(text, "text/html") };
}

function post(form, fields) {
  const options = { method: "POST", body: new URLSearchParams(fields) };
  return fetchPage(form.getAttribute("action"), options);
}

function showNotice(form, { page, text }) {
  const notice = $("#notice", page);
  const place = $(".feedback", form);
  if (notice && place) place.replaceChildren(...notice.childNodes);
  else showStatus(notice ? $(".problems li > div > div", notice).textContent : text);
}

function localiseTimes(within) {
  const style = { dateStyle: "medium", timeStyle: "short" };
  for (const time of $$("time", within)) {
    time.textContent = new Date(time.dateTime).toLocaleString([], style);
  }
}

/** Shows the new page, except for forms with unsaved edits, and keeps the user's place in it. */
function swap(page, sentForm) {
  const active = document.activeElement;
  const { selectionStart, selectionEnd, selectionDirection } = active;
  const activeId = active.closest("main [id]")?.id;
  const sentPosition = $$("form").indexOf(sentForm);
  const scroll = scrollY;
  const scrolled = $$("main :is(textarea, pre, .scroll)")
    .filter((element) => element.scrollTop || element.scrollLeft)
    .map((element) => [addressOf(element), element.scrollLeft, element.scrollTop]);
  // A form that was saved from inside a fold is done with, so that fold closes.
  const opened = $$("main details[open]")
    .filter((details) => !details.contains(sentForm))
    .map(addressOf);

  const main = $("main", page);
  localiseTimes(main);
  for (const form of $$("form.dirty[id]")) {
    const fresh = page.getElementById(form.id);
    // A form whose test has changed on the disk stays in sight, and saving it reports the conflict.
    if (fresh) fresh.replaceWith(form);
    else main.prepend(form);
    form.closest("details")?.setAttribute("open", "");
  }
  $("main").replaceWith(main);

  for (const address of opened) elementAt(address)?.setAttribute("open", "");
  const place = document.getElementById(activeId) ?? $$("form")[sentPosition];
  const toFocus = active.isConnected ? active : successorOf(active, place);
  toFocus?.focus({ preventScroll: true });
  if (toFocus?.matches("textarea") && toFocus.name === active.name) {
    toFocus.setSelectionRange(selectionStart, selectionEnd, selectionDirection);
  }
  for (const [address, left, top] of scrolled) elementAt(address)?.scrollTo(left, top);
  scrollTo(0, scroll);
}

/** Says where an element is, in a way that finds its like in the page that replaces this one. */
function addressOf(element) {
  const within = element.parentElement.closest("[id]");
  const tag = element.localName;
  return { id: within.id, tag, position: $$(tag, within).indexOf(element) };
}

function elementAt({ id, tag, position }) {
  const within = document.getElementById(id);
  return within && $$(tag, within)[position];
}

/** The element within `place` that takes the focus from one that has been replaced. */
function successorOf(replaced, place) {
  if (!place) return null;
  const sameField = $(`[name="${replaced.name}"]:not(button, input)`, place);
  const target = place.matches("[tabindex]") ? place : (sameField ?? $("textarea", place));
  const folded = target?.closest("details:not([open])");
  return folded ? $("summary", folded) : target;
}

async function save(form, fields) {
  if (!form.isConnected && form.id) return;
  const isAutosaved = form.matches("[data-autosave]");
  // An earlier save may have been answered while this one waited for its turn.
  if (isAutosaved) fields.unshift(["was", form.dataset.was]);
  let answer;
  try {
    answer = await post(form, fields);
  } catch {
    const feedback = $(".feedback", form);
    if (feedback) feedback.textContent = `Not saved. ${NO_ANSWER}`;
    return showStatus(NO_ANSWER);
  }
  if (!answer.response.ok) return showNotice(form, answer);
  const hasChanged = isAutosaved && $("textarea", form).value !== new Map(fields).get("note");
  form.classList.toggle("dirty", hasChanged);
  if (isAutosaved) form.dataset.was = $("[data-was]", answer.page).dataset.was;
  if (hasChanged) return;
  if (form.matches("[data-once]")) finishItem(form);
  if (!answer.response.redirected) return showNotice(form, answer);
  const to = new URL(answer.response.url);
  if (to.pathname !== location.pathname || !form.closest("li, .editor")) return location.assign(to);
  history.replaceState(null, "", to);
  swap(answer.page, form);
  showStatus("Saved");
}

/** Marks an item of a list as dealt with, and moves on to the next. */
function finishItem(form) {
  const item = form.closest("li");
  item.classList.add("done");
  $(".choice", form).remove();
  item.nextElementSibling?.focus();
}

/** Locks the fields while a form is being sent, since the answer replaces what is typed then. */
function setSending(form, isSending) {
  form.isSending = isSending;
  for (const field of $$("textarea", form)) field.readOnly = isSending;
}

async function lint(form) {
  if (!form.isConnected || !form.matches(".dirty")) return;
  showNotice(form, await post(form, [...new FormData(form), ["intent", "lint"]]));
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (submitter?.dataset.confirm && !confirm(submitter.dataset.confirm)) return;
  if (form.isSending) return;
  clearTimeout(form.timer);
  const fields = [...new FormData(form, submitter)];
  setSending(form, !form.matches("[data-autosave]"));
  enqueue(() => save(form, fields).finally(() => setSending(form, false)));
});

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-filter]")) {
    const wanted = target.value.toLowerCase();
    for (const item of $$("[data-item]")) {
      item.hidden = !item.textContent.toLowerCase().includes(wanted);
    }
  }
  const form = target.form;
  if (!form) return;
  form.classList.add("dirty");
  const row = target.closest(".check:last-child");
  if (row && ["check", "check-path"].includes(target.name)) {
    const blank = row.cloneNode(true);
    for (const field of $$("textarea, [name=check-path]", blank)) field.value = "";
    $("select", blank).selectedIndex = 0;
    $("[type=checkbox]", blank).checked = false;
    row.after(blank);
  }
  clearTimeout(form.timer);
  if (form.matches("[data-autosave]")) {
    $(".feedback", form).textContent = "";
    form.timer = setTimeout(() => form.requestSubmit(), TYPING_PAUSE_MS);
  } else if (form.matches("[data-lint]")) {
    form.timer = setTimeout(() => enqueue(() => lint(form)), TYPING_PAUSE_MS);
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-saves]")) target.form.requestSubmit();
});

document.addEventListener("click", (event) => {
  for (const menu of $$(".menu[open]")) menu.open = menu.contains(event.target);
  const link = event.target.closest("a[href]");
  if (link?.matches("[data-discard]")) {
    event.preventDefault();
    link.closest("form").classList.remove("dirty");
    enqueue(async () => swap((await fetchPage(location.href)).page));
  } else if (link && $("[data-autosave].dirty")) {
    event.preventDefault();
    for (const form of $$("[data-autosave].dirty")) form.requestSubmit();
    enqueue(() => location.assign(link.href));
  } else if (link?.matches('[href^="/plan"], [href^="/drafts?"]')) {
    showStatus("Rehearsing for the estimate…");
  }
});

addEventListener("beforeunload", (event) => {
  if ($("form.dirty[method=post]")) event.preventDefault();
});

function leaveField(field) {
  field.blur();
  field.closest(".checks > [tabindex]")?.focus();
}

/** Handles the keys that save a form or leave a field while the user types. */
function keyInField(event) {
  const { key, target, ctrlKey, metaKey, shiftKey, isComposing } = event;
  const isOneLine = target.form?.matches(".trigger") && target.matches("textarea");
  if (key === "Escape") leaveField(target);
  else if ((ctrlKey || metaKey) && (key === "s" || key === "Enter")) target.form?.requestSubmit();
  else if (key === "Enter" && isOneLine && !shiftKey && !isComposing) target.form.requestSubmit();
  else return;
  event.preventDefault();
}

/** The element that a key stands for. `check` is the check that has the focus, if one has. */
function targetOfKey(key, check) {
  if (key === "j" || key === "k") {
    const checks = $$(".checks > [tabindex]");
    if (!check) return checks.at(key === "j" ? 0 : -1);
    const step = key === "j" ? 1 : -1;
    return checks.at((checks.indexOf(check) + step) % checks.length);
  }
  if (key === "e" && check?.matches(".inbox > li")) return $("textarea", check);
  if (key === "n" && !$(".inbox")) {
    const side = check ? $$(".card", check.closest(".sides")).indexOf(check.closest(".card")) : 0;
    return $(`#note-${side} textarea`);
  }
  const escaped = CSS.escape(key);
  const inCheck = check && $(`[data-item-key="${escaped}"]`, check);
  return inCheck || $(`[data-key="${escaped}"]`);
}

function keyOnPage(event) {
  const target = targetOfKey(event.key, event.target.closest(".checks > [tabindex]"));
  if (!target) return;
  event.preventDefault();
  if (target.matches("a, button")) target.click();
  else target.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea, input, select")) keyInField(event);
  else if (!event.ctrlKey && !event.metaKey && !event.altKey && !event.repeat) {
    const { key, target } = event;
    const canScroll = target !== document.body && target.scrollWidth > target.clientWidth;
    if (!(canScroll && key.startsWith("Arrow"))) keyOnPage(event);
  }
});

/** Keeps the progress of a run or a draft up to date, and goes to its result when it ends. */
async function follow() {
  const { response, page } = await fetchPage(location.href);
  if (response.status >= 500) return showStatus(NO_ANSWER);
  if (!$("#live", page)) return location.replace(response.url);
  const fresh = $("#live", page);
  if ($("#live").innerHTML !== fresh.innerHTML) $("#live").replaceWith(fresh);
}

/** A poll that fails is followed by another, like one that succeeds. */
function followSoon() {
  setTimeout(() => enqueue(() => follow().finally(followSoon)), POLL_MS);
}

const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}
localiseTimes(document);
const currentTab = location.pathname.startsWith("/runs") ? "/runs" : "/";
$(`.bar nav a[href="${currentTab}"]`).setAttribute("aria-current", "true");
$(".inbox > li")?.focus();
if ($("#live")) followSoon();
