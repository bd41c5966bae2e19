// Talks to the studio's server.

function body(message) {
  if (message === undefined) return {};
  if (!(message instanceof File)) {
    return { method: "POST", body: JSON.stringify(message), headers: { "Content-Type": "application/json" } };
  }
  const form = new FormData();
  form.append("file", message);
  return { method: "POST", body: form };
}

async function send(path, message) {
  const response = await fetch(`/api/${path}`, body(message)).catch(() => {
    throw new Error("The studio has stopped. Start it again in the terminal.");
  });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).error ?? "The studio could not do that.");
}

export const ask = async (path, message) => (await send(path, message)).json();

export const fetchFile = async (path, message) => (await send(path, message)).blob();

// Runs `job` once at a time. Calls made meanwhile become a single further run, so the last state always wins.
// The job is given a function that says whether such a call has come.
export function coalesced(job) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await job(() => wanted);
    }
    running = false;
  };
}
