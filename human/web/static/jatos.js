/** The transport to a JATOS server. `runner/serving/jatos/` writes the archive and reads the results. */

/** @import {Outbox, Status} from "./outbox.js" */
/** @import {Config} from "./types.js" */

import { claimSlot, findSlot, writeClaim } from "./jatos_slots.js";
import { openOutbox, retryOperation } from "./outbox.js";

/** JATOS accepts 5 MB of result data by default. Further lines are uploaded as result files. */
const MAX_RESULT_DATA_BYTES = 4_500_000;
const CLAIM_RENEWAL_S = 60;
const ID_PATTERN = /^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/;

/**
 * @typedef {object} State What JATOS's study session keeps across reloads.
 * @property {Record<string, any>} run The fields of `Run` in results.py.
 * @property {number} lineCount
 * @property {number} byteCount
 * @property {string} [lastHash] The hash of the latest upload, which the outbox may deliver again.
 * @property {Record<string, any>} [tasks] `Progress.tasks` in messages.py, once there is an upload.
 * @property {boolean} [isFinished]
 */

/** Load JATOS's own script, which the server provides beside the page. @returns {Promise<any>} */
async function loadJatos() {
  await new Promise((onload, onerror) =>
    document.head.append(
      Object.assign(document.createElement("script"), { src: "jatos.js", onload, onerror }),
    ),
  );
  const { jatos } = /** @type {any} */ (window);
  await new Promise((resolve) => jatos.onLoad(resolve));
  if (!jatos.urlQueryParameters) throw new Error("JATOS did not send the study's initial data.");
  jatos.httpRetry = 0; // The outbox retries, and shows that the connection is lost.
  return jatos;
}

/** @param {string} text */
async function hashText(text) {
  return encodeHex(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))));
}

/** @param {Uint8Array} bytes */
function encodeHex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Return `state` as base64 of gzip, because all of it is sent after each trial. @param {State} state */
async function encodeState(state) {
  const stream = new Blob([JSON.stringify(state)]).stream().pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** @param {string} text @returns {Promise<State>} */
function decodeState(text) {
  const stream = new Blob([Uint8Array.from(atob(text), (character) => character.charCodeAt(0))]).stream();
  return new Response(stream.pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * Return the progress of `tasks` after `upload`, as `SessionReceiver.get_setup` does.
 * @param {Record<string, any>} tasks
 * @param {any} upload
 */
function addProgress(tasks, upload) {
  const { type, task, scores, answers, log } = upload;
  const earlierScores = tasks[task]?.scores ?? [];
  if (type === "trial") return { ...tasks, [task]: { scores: [...earlierScores, scores] } };
  if (type !== "draft") return tasks;
  const draft_responses = log.responses.map((/** @type {any[]} */ [, action, , value]) => [action, value]);
  return { ...tasks, [task]: { scores: earlierScores, draft_responses, draft_answers: answers } };
}

/** Return `content` as one line of ASCII, which no export's encoding can change. @param {object} content */
function encodeLine(content) {
  const escapeCharacter = (/** @type {string} */ character) =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(content).replace(/[^ -~]/g, escapeCharacter)}\n`;
}

/** @param {Config} config */
export async function createTransport({ demo }) {
  const jatos = await loadJatos();
  /** @type {(status: Status) => void} */
  let statusCallback = () => {};
  const reportStatus = (/** @type {Status} */ status) => statusCallback(status);

  /** @param {string} name */
  function fetchAsset(name) {
    return retryOperation(async () => {
      const response = await fetch(`study/${name}.json`, { cache: "no-store" });
      if (!response.ok) throw new Error(`HTTP ${response.status}: ${name}`);
      return { text: await response.text(), date: response.headers.get("Date") };
    }, reportStatus);
  }

  const { text, date } = await fetchAsset("study");
  /** @type {import("./jatos_slots.js").Study} */
  const study = JSON.parse(text);
  // A participant's own clock may be wrong.
  const clockOffsetMs = (Date.parse(date ?? "") || Date.now()) - performance.now();
  const readClock = () => (clockOffsetMs + performance.now()) / 1000;
  const givenId = study.id_parameter ? (jatos.urlQueryParameters[study.id_parameter] ?? "") : "";
  const recruitmentId = ID_PATTERN.test(givenId) ? givenId : null;
  // Every participant can read the batch session, so it holds no recruitment ID.
  const idHash = recruitmentId && (await hashText(`${study.salt} ${recruitmentId.toLowerCase()}`));
  const visitor = { jatos, study, idHash, readClock };
  const isPreview = jatos.workerType === "Jatos";
  let state = jatos.studySessionData?.state ? await decodeState(jatos.studySessionData.state) : null;
  const isOwnRun = !state || !recruitmentId || recruitmentId === state.run.recruitment_id;
  let renewalTime = 0;
  let isRejected = false;
  /** @type {Outbox | undefined} */
  let outbox;

  /** @param {State} newState */
  async function saveState(newState) {
    await jatos.setStudySessionData({ state: await encodeState(newState) });
    state = newState;
  }

  /** Store `upload` as a line of the results. Return false if JATOS has no room for it. @param {string} upload */
  async function appendUpload(upload) {
    const [sha256, content] = [await hashText(upload), JSON.parse(upload)];
    if (!state || state.lastHash === sha256) return true;
    const { run, lineCount: index } = state;
    const line = encodeLine({ yokelab: 1, run, index, timestamp: readClock(), sha256, upload });
    const [byteCount, isFinished] = [state.byteCount + line.length, content.type === "finish"];
    const request =
      byteCount <= MAX_RESULT_DATA_BYTES || isFinished
        ? jatos.appendResultData(line)
        : jatos.uploadResultFile(line, `upload-${index}.txt`);
    const status = await new Promise((resolve) =>
      request
        .done(() => resolve(200))
        .fail((/** @type {string} */ _, /** @type {number} */ code) => resolve(code)),
    );
    if (status === 413) return false;
    if (status !== 200) throw new Error(`JATOS responded with the status ${status}.`);
    const tasks = addProgress(state.tasks ?? {}, content);
    await saveState({ run, lineCount: index + 1, byteCount, lastHash: sha256, tasks, isFinished });
    return true;
  }

  /** @param {string} upload */
  async function deliverUpload(upload) {
    // After a rejection, the later uploads would leave a gap in the results.
    isRejected ||= !(await appendUpload(upload));
    if (isRejected) return null;
    if (state?.isFinished) {
      if (!isPreview) await writeClaim(visitor, state.run.slot, true);
      return { completion: await fetchCompletion() };
    }
    if (state && !isPreview && readClock() > renewalTime) {
      renewalTime = readClock() + CLAIM_RENEWAL_S;
      writeClaim(visitor, state.run.slot, false).catch(() => {}); // Its failure must not delay the results.
    }
    return {};
  }

  async function getOutbox() {
    outbox ??= await openOutbox(`yokelab ${state?.run.id}`, deliverUpload, reportStatus);
    return outbox;
  }

  async function fetchCompletion() {
    return JSON.parse((await fetchAsset("completion")).text);
  }

  /** Clear the browser's storage, and end the study run unless the completion's link does. @param {any} completion */
  async function finishSession(completion) {
    await (await getOutbox()).remove();
    if (!completion.url) jatos.endStudyWithoutRedirect(true);
    return { completion };
  }

  /** Join the parts as text, because JavaScript would turn the plan's 1.0 into 1. @param {State} state */
  async function getSetup({ run, tasks }) {
    const [setup, waves] = await Promise.all([fetchAsset(`slot-${run.slot}`), fetchAsset("waves")]);
    const progress = tasks ? { elapsed_s: readClock() - run.timestamp, tasks } : null;
    await getOutbox();
    return {
      setup: `${setup.text.slice(0, -1)},"waves":${waves.text},"progress":${JSON.stringify(progress)}}`,
    };
  }

  return {
    async checkAdmission() {
      const result = isPreview ? 1 : isOwnRun ? findSlot(visitor) : "duplicate";
      return typeof result === "string" ? result : "open";
    },
    async resume() {
      if (!state || !isOwnRun) return null;
      return state.isFinished ? finishSession(await fetchCompletion()) : getSetup(state);
    },
    async join() {
      const slot = isPreview ? 1 : await claimSlot(visitor);
      if (typeof slot === "string") return { refusal: slot };
      const run = {
        id: encodeHex(crypto.getRandomValues(new Uint8Array(16))),
        result_id: Number(jatos.studyResultId),
        slot,
        fingerprint: study.fingerprints[slot - 1],
        recruitment_id: recruitmentId,
        timestamp: readClock(),
        demo,
        is_preview: isPreview,
      };
      const newState = { run, lineCount: 0, byteCount: 0 };
      await retryOperation(() => saveState(newState), reportStatus);
      return getSetup(newState);
    },
    /** @param {string} upload */
    async send(upload) {
      const { reply } = await (await getOutbox()).send(upload);
      return {
        reply: reply.then((content) => (content.completion ? finishSession(content.completion) : content)),
      };
    },
    /** @param {() => void} [onBacklog] */
    async flush(onBacklog) {
      if (state) await (await getOutbox()).flush(onBacklog);
    },
    /** @param {(status: Status) => void} callback */
    onStatus(callback) {
      statusCallback = callback;
    },
  };
}
