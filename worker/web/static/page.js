// What every screen does: posting forms without leaving the page, and refreshing parts that are still in work.
// Only HTML that the server has rendered, and so escaped, is ever inserted.

const token = document.querySelector('meta[name="csrf-token"]').content;
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function post(url, fields, options = {}) {
  const headers = { "X-CSRFToken": token, "X-Requested-With": "fetch" };
  try {
    const response = await fetch(url, { method: "POST", headers, body: new URLSearchParams(fields), ...options });
    const next = response.headers.get("X-Location");
    return { ok: response.ok, status: response.status, next, html: await response.text() };
  } catch {
    return { ok: false, html: '<p class="problem" role="alert">The server did not answer. Try again.</p>' };
  }
}

export async function fetchPage(url) {
  const response = await fetch(url, { headers: { "X-Requested-With": "fetch" } }).catch(() => null);
  if (response?.status === 401) location.reload();
  return response?.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
}

// A refused form keeps everything that was typed into it.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  let slot = form.querySelector("[data-reply]");
  if (!slot) (slot = form.appendChild(document.createElement("div"))).dataset.reply = "";
  const fields = new FormData(form, event.submitter);
  form.ariaBusy = "true";
  let reply;
  do {
    reply = await post(form.getAttribute("action"), fields);
    if (reply.next) {
      form.dispatchEvent(new Event("saved"));
      form.ariaBusy = null;
      return location.assign(reply.next);
    }
    slot.innerHTML = reply.html;
    slot.scrollIntoView({ block: "nearest" });
  } while (reply.status === 202);
  form.ariaBusy = null;
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.matches("[data-clears-reply]")) target.form.querySelector("[data-reply]").replaceChildren();
});

document.addEventListener("change", ({ target }) => {
  if (target.form?.matches("[data-choose]")) target.form.submit();
});

async function refreshWhilePending() {
  for (let part; (part = document.querySelector("[data-pending]")); ) {
    await sleep(Number(part.dataset.pending) || 700);
    const fresh = document.hidden ? null : (await fetchPage(location.href))?.getElementById(part.id);
    if (!fresh || fresh.isEqualNode(part)) continue;
    const focusable = () => [...document.getElementById(part.id).querySelectorAll("a, button")];
    const focused = focusable().indexOf(document.activeElement);
    part.replaceWith(fresh);
    focusable()[focused]?.focus({ preventScroll: true });
  }
}

refreshWhilePending();
