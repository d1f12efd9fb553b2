// Asks the command for data.

const PATIENCE_MS = 4000;
const NO_ANSWER = "berth dashboard does not answer.";

/** A slow answer is still awaited, but `onSlow` gets a sentence about it meanwhile. */
export async function ask(path, parameters, onSlow) {
  const timer = onSlow && setTimeout(() => onSlow(NO_ANSWER), PATIENCE_MS);
  try {
    const response = await fetch(`api/${path}?${new URLSearchParams(parameters)}`).catch(() => {
      throw new Error(`${NO_ANSWER} Start it again.`);
    });
    if (!response.ok) throw new Error(await response.text());
    return await response.json();
  } finally {
    clearTimeout(timer);
  }
}

/** How soon to ask again for what the command is still reading. */
export const AWAITING_MS = 200;
