/** The transport to `yokelab serve`. The server's side is `runner/serving/api.py`. */

/** @import {Outbox, Status} from "./outbox.js" */
/** @import {Config} from "./types.js" */

import { BusyError, openOutbox, retryOperation } from "./outbox.js";
import { showDialog } from "./ui.js";

const STORAGE_KEY = `yokelab ${new URL(".", location.href).pathname}`;
const SHARED_PARAMETER = "shared";
const MAX_TOKEN_COUNT = 50;
const REQUEST_TIMEOUT_MS = 120_000;
const MIN_BYTES_PER_MS = 10;
/** The statuses after which a repeated request would fail too. */
const FINAL_STATUSES = [400, 410, 413, 422];

/** Move the link's parameters from the address bar into the history entry, which survives a reload. */
function takeParameters() {
  const query = new URLSearchParams(location.search);
  /** @type {Record<string, string>} */
  const parameters = { ...history.state?.parameters, ...Object.fromEntries(query) };
  const search = SHARED_PARAMETER in parameters ? `?${SHARED_PARAMETER}` : "";
  history.replaceState({ parameters }, "", location.pathname + search);
  return parameters;
}

/** Return this browser's tokens, the latest first. @returns {string[]} */
function readTokens() {
  return JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]");
}

/** @param {string[]} tokens */
function writeTokens(tokens) {
  if (tokens.length) localStorage.setItem(STORAGE_KEY, JSON.stringify(tokens.slice(0, MAX_TOKEN_COUNT)));
  else localStorage.removeItem(STORAGE_KEY);
}

/** @param {string} token */
function forgetToken(token) {
  writeTokens(readTokens().filter((other) => other !== token));
}

/**
 * Return the reply of `endpoint`, or null if it is a final rejection. Throw if a retry may succeed.
 * @param {string} endpoint
 * @param {string} body
 * @param {string} [token]
 */
async function postRequest(endpoint, body, token) {
  const response = await fetch(`api/${endpoint}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body,
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS + Math.round(body.length / MIN_BYTES_PER_MS)),
  });
  // The response of a proxy or a captive portal never causes an upload to be deleted.
  if (response.headers.has("Yokelab-Api")) {
    if (response.ok) return response.json();
    if (FINAL_STATUSES.includes(response.status)) return null;
    if (response.status === 429) throw new BusyError();
  }
  throw new Error(`api/${endpoint} responded with the status ${response.status}.`);
}

/** @param {Config} config */
export function createTransport({ texts }) {
  const parameters = takeParameters();
  const isShared = SHARED_PARAMETER in parameters;
  /** @type {(status: Status) => void} */
  let reportStatus = () => {};
  /** @type {{token: string, outbox: Outbox} | null} */
  let session = null;

  /** @param {string} endpoint */
  async function queryServer(endpoint) {
    const body = JSON.stringify({ tokens: readTokens(), parameters });
    const reply = await retryOperation(() => postRequest(endpoint, body), reportStatus);
    if (reply === null) throw new Error(`The server rejected the request to api/${endpoint}.`);
    return reply;
  }

  /** @param {string} token */
  function openSessionOutbox(token) {
    return openOutbox(`yokelab ${token}`, (upload) => postRequest("upload", upload, token), reportStatus);
  }

  /** @param {{token: string, setup: string}} reply */
  async function startSession({ token, setup }) {
    session = { token, outbox: await openSessionOutbox(token) };
    return { setup };
  }

  return {
    async checkAdmission() {
      return (await queryServer("admission")).admission;
    },
    async resume() {
      while (readTokens().length) {
        const reply = await queryServer("resume");
        if (!reply.token) break;
        if (reply.completion && !isShared) return { completion: reply.completion };
        const dialog = { text: texts.shared_question, buttons: [texts.shared_resume, texts.shared_restart] };
        if (reply.setup && (!isShared || (await showDialog(dialog)) === 0)) return startSession(reply);
        forgetToken(reply.token);
      }
      return null;
    },
    async join() {
      const bytes = crypto.getRandomValues(new Uint8Array(32));
      const token = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
      writeTokens([token, ...readTokens()]);
      const reply = await queryServer("join");
      if (reply.token !== token) forgetToken(token);
      return reply.setup ? startSession(reply) : { refusal: reply.refusal };
    },
    /** @param {string} upload */
    async send(upload) {
      if (!session) throw new Error("send() needs a session from join() or resume().");
      const { token, outbox } = session;
      const { reply } = await outbox.send(upload);
      return {
        reply: reply.then(async (content) => {
          if (content.completion) await outbox.remove();
          if (content.completion && isShared) forgetToken(token);
          return content;
        }),
      };
    },
    /** @param {() => void} [onBacklog] */
    async flush(onBacklog) {
      if (session) return session.outbox.flush();
      if (!readTokens().length) return;
      // The uploads of a token that the server does not know are kept, as its --out may be a mistake.
      for (const token of (await queryServer("admission")).known_tokens) {
        const outbox = await openSessionOutbox(token);
        await outbox.flush(onBacklog);
        await outbox.remove();
      }
    },
    /** @param {(status: Status) => void} callback */
    onStatus(callback) {
      reportStatus = callback;
    },
  };
}
