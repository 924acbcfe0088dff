// The editor: findings and the verdict follow the typing, and nothing is stored until it is saved.

import { post } from "./page.js";

const editor = document.getElementById("editor");
const lists = document.getElementById("lists");
const field = (card, name) => card.querySelector(`[name="${name}"]`);
const keptCards = () => [...lists.children].filter((card) => !field(card, "removed").value);
let isEdited = false;

// Runs `task` once the typing pauses, and never twice at a time.
function afterPause(milliseconds, task) {
  let timer;
  let running = Promise.resolve();
  let isQueued = false;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (isQueued) return;
      isQueued = true;
      running = running.then(() => {
        isQueued = false;
        return task();
      });
    }, milliseconds);
  };
}

const check = afterPause(600, async () => {
  const status = document.getElementById("checked");
  status.textContent = "Checking the keywords…";
  const reply = await post(editor.dataset.check, new FormData(editor));
  const found = new DOMParser().parseFromString(reply.html, "text/html").body;
  const faults = found.querySelectorAll(".faults li").length;
  status.textContent = reply.ok ? `${faults || "No"} ${faults === 1 ? "finding" : "findings"}` : found.textContent;
  for (const card of reply.ok ? keptCards() : []) {
    const own = [...found.children].find((part) => part.dataset.of === field(card, "milieu").value.trim());
    card.querySelector(".findings").replaceChildren(own ?? "");
  }
});

const trySentence = afterPause(200, async () => {
  const reply = editor.elements.sentence.value.trim() && (await post(editor.dataset.try, new FormData(editor)));
  document.getElementById("verdict").innerHTML = reply ? reply.html : "";
});

function edited() {
  isEdited = true;
  for (const card of lists.children) {
    if (field(card, "removed").value) offerHeirs(card);
  }
  check();
  trySentence();
}

// The name field of a removed milieu holds the milieu that takes its place.
function offerHeirs(card) {
  const select = card.querySelector("select");
  const chosen = select.value;
  const names = keptCards().map((kept) => field(kept, "milieu").value.trim());
  select.replaceChildren(new Option("no other milieu", ""), ...names.map((name) => new Option(name, name)));
  select.value = field(card, "milieu").value = names.includes(chosen) ? chosen : "";
}

function setRemoved(card, isRemoved) {
  field(card, "removed").value = isRemoved ? "yes" : "";
  field(card, "milieu").value = field(card, "was").value;
  for (const part of card.querySelectorAll(".title, .lists, .gone")) part.hidden = part.matches(".gone") !== isRemoved;
  card.querySelector(isRemoved ? "select" : "textarea").focus();
}

editor.addEventListener("input", ({ target }) => (target.name === "sentence" ? trySentence() : edited()));

editor.addEventListener("click", ({ target }) => {
  const card = target.closest("[data-milieu]");
  if (target.id === "add") {
    lists.append(editor.querySelector("template").content.cloneNode(true));
    return field(lists.lastElementChild, "milieu").focus();
  }
  if (target.matches("[data-add]")) {
    const keywords = field(card, "keywords");
    keywords.value = `${keywords.value.replace(/[\s,]*$/, "")}, ${target.value}`;
    keywords.focus({ preventScroll: true });
    target.remove();
  } else if (target.matches("[data-remove]") && !field(card, "was").value) card.remove();
  else if (target.matches("[data-remove], [data-restore]")) setRemoved(card, target.matches("[data-remove]"));
  else return;
  edited();
});

// Enter in a one-line field would save the form.
editor.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault());
editor.addEventListener("saved", () => (isEdited = false));
addEventListener("beforeunload", (event) => isEdited && event.preventDefault());
check();
