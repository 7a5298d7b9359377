/** The order of the participant's page, from the consent information to the completion code. */

/** @import {Completion, Config} from "./types.js" */

import { measureClockResolution } from "./browser.js";
import { runSession } from "./loop.js";
import { loadTextures } from "./painter.js";
import { createElement, getElement, renderDialog, setStatus, showDialog, showProgress } from "./ui.js";

/** The time in which a page that is being reloaded releases its lock. */
const LOCK_TIMEOUT_MS = 2000;
/** Browsers round their clock to at most 1 ms, unless a privacy setting makes it much coarser. */
const MAX_CLOCK_RESOLUTION_MS = 2.5;

/** @type {Config} */
const config = JSON.parse(getElement("config").textContent ?? "");
const { texts } = config;
const consentPages = [...document.querySelectorAll("section")];
const failure = new AbortController();
/** @type {Promise<never>} */
const aborted = new Promise((_, reject) => {
  failure.signal.addEventListener("abort", () => reject(failure.signal.reason));
});
/** The displays and devices to close when the session ends. @type {{close(): unknown}[]} */
const resources = [];

/** An expected end of the page. Its message is a key of `texts`. */
class Refusal extends Error {}

/** Return `result`, or throw its refusal. @param {any} result */
function checkRefusal(result) {
  if (result.refusal) throw new Refusal(result.refusal);
  return result;
}

/** @param {Event} event */
function warnBeforeUnload(event) {
  event.preventDefault();
}

/** Hold the study's lock until the page closes, so that no second tab runs the same session. */
function acquireLock() {
  return new Promise((resolve, reject) => {
    const holdLock = () => new Promise(() => resolve(undefined));
    navigator.locks
      .request(`yokelab ${location.pathname}`, { signal: AbortSignal.timeout(LOCK_TIMEOUT_MS) }, holdLock)
      .catch((error) => reject(error.name === "TimeoutError" ? new Refusal("second_tab") : error));
  });
}

/** Show `pages` with buttons to go back and on. @param {import("./ui.js").Dialog[]} pages */
async function showPages(pages) {
  for (let index = 0; index < pages.length;) {
    const buttons = index ? { buttons: [texts.back, texts.next], secondary: [0] } : { buttons: [texts.next] };
    const choice = await showDialog({ ...pages[index], ...buttons });
    index += buttons.buttons.length - 1 === choice ? 1 : -1;
  }
}

function showConsentPages() {
  return showPages(consentPages.map((page) => ({ elements: [Object.assign(page, { hidden: false })] })));
}

/** Return once the participant agrees. A protocol without consent pages has its consent on paper. */
async function requestConsent() {
  while (consentPages.length) {
    const buttons = [texts.read_again, texts.agree, texts.decline];
    const choice = await showDialog({ heading: texts.consent, buttons, secondary: [0] });
    if (choice === 1) return;
    if (choice === 2) throw new Refusal("declined");
    await showConsentPages();
  }
}

async function closeResources() {
  await Promise.allSettled(resources.splice(0).map(async (resource) => resource.close()));
  if (document.fullscreenElement) await Promise.allSettled([document.exitFullscreen()]);
}

/** Take the participant through the study, or through its remainder. @returns {Promise<Completion>} */
async function runStudy() {
  if (!isSecureContext) throw new Refusal("insecure_page");
  if (!(navigator.locks && window.WebAssembly && window.indexedDB && window.OffscreenCanvas)) {
    throw new Refusal("unsupported_browser");
  }
  if (measureClockResolution() > MAX_CLOCK_RESOLUTION_MS) throw new Refusal("coarse_clock");
  const [displayModule, deviceModule, { createTransport }, { loadRuntime }] = await Promise.all([
    config.requirements.displays.includes("headset") ? import("./headset.js") : import("./flat.js"),
    import("./devices.js"),
    config.transport === "jatos" ? import("./jatos.js") : import("./server.js"),
    import("./runtime.js"),
    acquireLock(),
  ]);
  const transport = await createTransport(config);
  let hasJoined = false;
  transport.onStatus((/** @type {string} */ status) => {
    setStatus(status === "offline" ? texts.offline : "");
    // If an earlier page's upload is rejected, the resumed session repeats that trial.
    if (status === "rejected" && hasJoined) failure.abort(new Error(texts.upload_rejected));
  });
  await transport.flush(() => showProgress(texts.uploading));
  /** @type {any} */
  const resumed = await transport.resume();
  if (resumed?.completion) return resumed.completion;
  checkRefusal({
    refusal: (await displayModule.isSupported(config)) ?? (await deviceModule.isSupported(config)),
  });
  const admission = resumed ? "open" : await transport.checkAdmission();
  if (admission !== "open") throw new Refusal(admission);

  const loading = Promise.all([loadRuntime(config), loadTextures(config)]);
  loading.catch(() => {}); // A failure is reported where the result is awaited.
  if (resumed) await showDialog({ text: texts.welcome_back, buttons: [texts.next] });
  else await showConsentPages();
  const calibration = checkRefusal(await displayModule.calibrate(config));
  // Device tests are timed, and a participant whose runtime fails must not take a slot.
  showProgress(texts.loading);
  const [runtime] = await loading;
  const devices = checkRefusal(await deviceModule.testDevices(config));
  resources.push(devices);
  if (!resumed) await requestConsent();
  showProgress(texts.loading);
  const { setup } = checkRefusal(resumed ?? (await transport.join()));
  hasJoined = true;

  addEventListener("beforeunload", warnBeforeUnload);
  await showDialog({ text: texts.ready, buttons: [texts.start] });
  const display = await displayModule.open(config, calibration);
  resources.push(display);
  const info = { ...display.info, devices: { ...display.info.devices, ...devices.info } };
  const session = runtime.createSession(setup, JSON.stringify(info));
  await display.attach(session);
  devices.attach(display);
  const { reply } = await runSession(session, display, devices, transport, failure.signal);
  showProgress(texts.uploading);
  await closeResources();
  const { completion } = await Promise.race([reply, aborted]);
  await transport.flush();
  removeEventListener("beforeunload", warnBeforeUnload);
  return completion;
}

/** Show the debriefing, with the completion code and link below its last page. @param {Completion} completion */
async function showCompletion({ debrief, code, url }) {
  await showPages(debrief.slice(0, -1));
  const elements = [
    createElement("p", {}, code ? texts.stored_with_code : url ? texts.stored_with_link : texts.stored),
  ];
  renderDialog(
    {
      heading: texts.end_heading,
      ...debrief.at(-1),
      elements: code ? [...elements, createElement("code", {}, code)] : elements,
    },
    url ? [createElement("a", { href: url }, texts.completion_link)] : [],
  );
}

/** @param {unknown} error */
async function showFailure(error) {
  removeEventListener("beforeunload", warnBeforeUnload);
  await closeResources();
  if (error instanceof Refusal) return renderDialog({ text: texts[error.message] ?? error.message });
  console.error(error);
  // The last line of a Python traceback names the exception.
  const detail = createElement("small", {}, `${error}`.trim().split("\n").at(-1) ?? "");
  await showDialog({
    heading: texts.error_heading,
    text: texts.error,
    elements: [detail],
    buttons: [texts.reload],
  });
  location.reload();
}

addEventListener("error", (event) => {
  // An error in a browser extension's script must not end the session.
  if (event.filename.startsWith(new URL(".", import.meta.url).href)) failure.abort(event.error);
});
runStudy().then(showCompletion).catch(showFailure);
