/** A persistent queue of uploads, which are delivered one at a time and in order. */

const STORE_NAME = "uploads";
const MIN_RETRY_DELAY_MS = 500;
const MAX_RETRY_DELAY_MS = 8000;

/** @typedef {"online" | "offline" | "rejected"} Status */
/**
 * @typedef {object} Outbox
 * @property {(upload: string) => Promise<{reply: Promise<any>}>} send Resolves once `upload` is persisted.
 * @property {(onBacklog?: () => void) => Promise<void>} flush Resolves once all uploads are delivered. It
 *   first calls `onBacklog` if an earlier page has left any.
 * @property {() => Promise<void>} remove Flushes the outbox, and deletes its database.
 */

/** A request that the receiver has asked to repeat later, so the connection works. */
export class BusyError extends Error {}

/**
 * Call `operation` until it resolves, with exponential backoff. A new network connection ends the delay.
 * @template T
 * @param {() => Promise<T>} operation
 * @param {(status: Status) => void} onStatus
 * @returns {Promise<T>}
 */
export async function retryOperation(operation, onStatus) {
  for (let delayMs = MIN_RETRY_DELAY_MS; ; delayMs = Math.min(2 * delayMs, MAX_RETRY_DELAY_MS)) {
    try {
      const result = await operation();
      onStatus("online");
      return result;
    } catch (error) {
      onStatus(error instanceof BusyError ? "online" : "offline");
    }
    await new Promise((resolve) => {
      const signal = AbortSignal.timeout(Math.round(delayMs * (0.5 + Math.random() / 2)));
      signal.addEventListener("abort", resolve);
      window.addEventListener("online", resolve, { signal });
    });
  }
}

/**
 * Open the outbox `name`, which creates its database, and start to deliver what it contains.
 * @param {string} name
 * @param {(upload: string) => Promise<any>} deliver Resolves with the reply, or with null if the upload is
 *   permanently rejected. It is called again if it throws.
 * @param {(status: Status) => void} onStatus
 * @returns {Promise<Outbox>}
 */
export async function openOutbox(name, deliver, onStatus) {
  const request = indexedDB.open(name);
  request.onupgradeneeded = () => request.result.createObjectStore(STORE_NAME, { autoIncrement: true });
  const database = await waitForRequest(request);

  /**
   * Resolve with the result of `makeRequest` once its transaction is on disk.
   * @template T
   * @param {(store: IDBObjectStore) => IDBRequest<T>} makeRequest
   * @returns {Promise<T>}
   */
  function runTransaction(makeRequest) {
    return new Promise((resolve, reject) => {
      const transaction = database.transaction(STORE_NAME, "readwrite", { durability: "strict" });
      const storeRequest = makeRequest(transaction.objectStore(STORE_NAME));
      transaction.commit(); // An automatic commit would need the page to outlive the request.
      transaction.oncomplete = () => resolve(storeRequest.result);
      transaction.onabort = () => reject(transaction.error);
    });
  }

  /** @type {Promise<any>} */
  let lastReply = Promise.resolve();
  /**
   * @param {string} upload
   * @param {IDBValidKey | null} key The upload's key in the database, or null if it is not persisted.
   */
  function enqueueUpload(upload, key) {
    lastReply = lastReply.then(async () => {
      const reply = await retryOperation(() => deliver(upload), onStatus);
      // A failed deletion only causes a duplicate, which the receiver ignores.
      if (key !== null) await runTransaction((store) => store.delete(key)).catch(() => {});
      if (reply === null) onStatus("rejected");
      return reply;
    });
    return lastReply.then((reply) => reply ?? new Promise(() => {}));
  }

  const backlogKeys = await runTransaction((store) => store.getAllKeys());
  for (const key of backlogKeys) {
    enqueueUpload(await runTransaction((store) => store.get(key)), key);
  }
  return {
    async send(upload) {
      const key = await runTransaction((store) => store.add(upload)).catch(() => null);
      const reply = enqueueUpload(upload, key);
      if (key === null) await reply; // The browser's storage is full, so only the receiver can persist it.
      return { reply };
    },
    async flush(onBacklog) {
      if (backlogKeys.length) onBacklog?.();
      await lastReply;
    },
    async remove() {
      await lastReply;
      database.close();
      await waitForRequest(indexedDB.deleteDatabase(name));
    },
  };
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function waitForRequest(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
