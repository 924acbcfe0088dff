// The next answers are in the page already, so a decision shows the next one at once and is sent behind it.

import { fetchPage, post } from "./page.js";

const FETCH_BELOW = 15;
const element = (id) => document.getElementById(id);
const [review, answers, milieus] = ["review", "answers", "milieus"].map(element);
const seen = new Set([...answers.children].map((answer) => answer.dataset.id));
const steps = []; // What Undo takes back: an answer and its milieu, which is null for a skip.
let sending = Promise.resolve();
let unsent = 0;
let isFetching = false;
let isExhausted = !seen.size && !answers.matches("[data-more]");

const current = () => answers.firstElementChild;
const skipped = () => steps.filter((step) => step.milieu === null).length;

function show() {
  for (const answer of answers.children) answer.hidden = answer !== current();
  for (const button of milieus.children) button.classList.toggle("assigned", button.value === current()?.dataset.milieu);
  milieus.hidden = !current();
  element("empty").hidden = Boolean(current()) || !isExhausted;
  element("loading").hidden = Boolean(current()) || isExhausted;
  element("skipped").hidden = !skipped();
  element("skip").disabled = !current();
  if (element("agree")) element("agree").disabled = !current();
  element("undo").disabled = !steps.length;
  const last = steps.at(-1);
  element("count").textContent = last ? `${steps.length - skipped()} reviewed · last: ${last.milieu ?? "skipped"}` : "";
  review.dataset.unsent = unsent;
}

// One request at a time, so that an undo cannot overtake its decision.
function send(url, { answer, milieu }, takeBack) {
  unsent += 1;
  sending = sending.then(async () => {
    const reply = await post(url, { key: answer.dataset.key, milieu }, { keepalive: true });
    unsent -= 1;
    if (!reply.ok) {
      element("problem").innerHTML = reply.html;
      takeBack();
    }
    show();
  });
}

function decide(milieu) {
  const step = { answer: current(), milieu };
  if (!step.answer) return;
  element("problem").replaceChildren();
  step.answer.remove();
  steps.push(step);
  if (milieu !== null) {
    send(review.dataset.decide, step, () => {
      if (steps.includes(step)) steps.splice(steps.indexOf(step), 1);
      answers.prepend(step.answer);
    });
  }
  show();
  fetchMore();
}

function undo() {
  const step = steps.pop();
  if (!step) return;
  answers.prepend(step.answer);
  if (step.milieu !== null) send(review.dataset.undo, step, () => {});
  show();
}

async function fetchMore() {
  if (isFetching || isExhausted || answers.children.length >= FETCH_BELOW) return;
  isFetching = true;
  await sending;
  const url = new URL(location);
  url.searchParams.set("skipped", skipped() + unsent);
  const page = await fetchPage(url);
  const fresh = [...(page?.querySelectorAll("#answers > article") ?? [])].filter(({ dataset }) => !seen.has(dataset.id));
  for (const answer of fresh) seen.add(answer.dataset.id);
  answers.append(...fresh);
  isExhausted = Boolean(page) && !fresh.length && !page.querySelector("[data-more]");
  isFetching = false;
  show();
  setTimeout(fetchMore, page ? 0 : 2000);
}

review.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if (event.detail) button.blur(); // After a mouse click, Enter still means Agree.
  if (button.id === "undo") undo();
  else if (button.id === "skip") decide(null);
  else decide(button.id === "agree" ? current().dataset.milieu : button.value);
});

document.addEventListener("keydown", (event) => {
  const isTaken = event.target.matches(event.key === "Enter" ? "a, button, select" : "select");
  if (isTaken || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = [...review.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase(),
  );
  if (button) {
    event.preventDefault();
    if (current() || button.id === "undo") button.click();
  }
});

addEventListener("beforeunload", (event) => unsent && event.preventDefault());
show();
if (!current()) fetchMore();
