// Talks to the studio's server.

export async function send(path, message) {
  const options =
    message === undefined ? {}
    : message instanceof FormData ? { method: "POST", body: message }
    : { method: "POST", body: JSON.stringify(message), headers: { "Content-Type": "application/json" } };
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("The studio has stopped. Start it again in the terminal.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const ask = async (path, message) => (await send(path, message)).json();

// Runs `job` once at a time. Calls made meanwhile become a single further run, so the last state always wins.
export function coalesced(job) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await job();
    }
    running = false;
  };
}

// Wraps `job` so that its failure shows in the view, as text.
export const reporting = (view, job) => async (...values) => {
  try {
    await job(...values);
  } catch (error) {
    view.querySelector(".message").textContent = error.message;
  }
};
