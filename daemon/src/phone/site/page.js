// Shows the HTML that the daemon draws, and takes taps and signatures back to it. It decides nothing.

const POLL_MS = 1000;
// A button that has just appeared or changed ignores a finger that was already on its way.
const ARMING_MS = 600;
const MESSAGE_MS = 5000;

/** @type {string | null} What the daemon calls the view that is on the screen. */
let version = null;
let latestRefresh = 0;
let messageTimer = 0;

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} id
 * @returns {HTMLInputElement | null}
 */
function field(id) {
  return document.querySelector(`input#${id}`);
}

/**
 * @param {"pair" | "request"} name
 * @returns {string | null}
 */
function fromLink(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name);
}

/** @param {"pairing" | "signing-in" | "view"} shown */
function showOnly(shown) {
  for (const id of ["pairing", "signing-in", "view"]) {
    element(id).hidden = id !== shown;
  }
  if (shown !== "view") {
    element("view").replaceChildren();
    version = null;
  }
}

/** @param {string} text */
function say(text) {
  const said = element("said");
  said.textContent = text;
  said.hidden = false;
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => (said.hidden = true), MESSAGE_MS);
}

/**
 * @param {object} message One of the messages of api.rs.
 * @returns {Promise<any>}
 */
async function ask(message) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("visit")}` };
  const sending = fetch("/api", { method: "POST", headers, body: JSON.stringify(message) });
  const response = await sending.catch(() => null);
  // The daemon itself never answers with a server error, but its proxy does.
  if (!response || response.status >= 500) {
    throw new Error("The computer does not answer. What you see may be out of date.");
  }
  if (response.status === 401) {
    localStorage.removeItem("visit");
  }
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response.json();
}

/**
 * Asks for a challenge, has the person sign it, and gives the daemon's answer to that.
 * @param {object} message
 * @returns {Promise<any>}
 */
async function sign(message) {
  const { challenge, options } = await ask(message);
  const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(options.publicKey);
  const credential = await navigator.credentials.get({ publicKey });
  return ask({ do: "signed", challenge, credential });
}

async function pair() {
  const phone = { token: fromLink("pair"), name: field("name")?.value };
  const { options } = await ask({ do: "start-pairing", ...phone });
  const publicKey = PublicKeyCredential.parseCreationOptionsFromJSON(options.publicKey);
  const credential = await navigator.credentials.create({ publicKey });
  const { code } = await ask({ do: "finish-pairing", ...phone, credential });
  element("code").textContent = code;
  element("paired").hidden = false;
  localStorage.removeItem("visit");
  history.replaceState(null, "", "/");
}

/** @param {HTMLButtonElement} button */
async function press(button) {
  const { act, deny } = button.dataset;
  if (button.id === "pair") {
    await pair();
  } else if (button.id === "sign-in") {
    localStorage.setItem("visit", (await sign({ do: "sign-in" })).visit);
    element("paired").hidden = true;
  } else if (act) {
    finish(await sign({ do: "begin", act: JSON.parse(act) }));
  } else if (deny) {
    finish(await ask({ do: "deny", request: deny, message: field("message")?.value }));
  } else {
    finish(await ask({ do: "pause" }));
  }
}

/** @param {{said: string}} answer */
function finish(answer) {
  say(answer.said);
  history.replaceState(null, "", "/");
  scrollTo(0, 0);
}

/** @returns {HTMLButtonElement[]} */
function signingButtons() {
  return [...document.querySelectorAll("button")].filter((button) => button.dataset.act);
}

/** @param {string} html */
function draw(html) {
  const armed = signingButtons().filter((old) => !old.disabled).map((old) => old.dataset.act);
  const typed = field("message");
  const wasTyping = typed === document.activeElement;
  element("view").innerHTML = html;
  if (typed) {
    field("message")?.replaceWith(typed);
  }
  if (wasTyping) {
    typed?.focus();
  }
  for (const button of signingButtons()) {
    button.disabled = !armed.includes(button.dataset.act);
    setTimeout(() => (button.disabled = false), ARMING_MS);
  }
}

async function refresh() {
  const own = ++latestRefresh;
  if (fromLink("pair")) {
    return showOnly("pairing");
  }
  if (!localStorage.getItem("visit")) {
    return showOnly("signing-in");
  }
  const view = await ask({ do: "view", request: fromLink("request"), version });
  if (own === latestRefresh && view.html) {
    version = view.version;
    draw(view.html);
    showOnly("view");
  }
}

/** @param {Error} error */
function complain(error) {
  say(error.name === "NotAllowedError" ? "No passkey was used, so nothing was done." : error.message);
}

async function poll() {
  if (!document.hidden) {
    await refresh().catch(complain);
  }
  setTimeout(poll, POLL_MS);
}

addEventListener("click", async ({ target }) => {
  if (target instanceof HTMLButtonElement) {
    await press(target).catch(complain);
    await refresh().catch(complain);
  }
});
addEventListener("hashchange", () => {
  // What was said about the last request must not stand under the next.
  element("said").hidden = true;
  element("view").replaceChildren();
  version = null;
  refresh().catch(complain);
});
poll();
