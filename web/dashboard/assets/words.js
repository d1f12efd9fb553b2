// Turns the API's values into text.

export const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);

const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const fractions = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

/** Only zero is shown as 0. */
export const number = (value) => (Math.abs(value) < 1 ? fractions : tenths).format(value);

export const plural = (count, noun) => (number(count) === "1" ? noun : `${noun}s`);

export const counted = (count, noun) => `${number(count)} ${plural(count, noun)}`;

export const percent = (amount, whole) => `${number(whole > 0 ? (100 * amount) / whole : 0)}%`;

export const podName = (pod) => `${pod.namespace || "default"}/${pod.name}`;

export const modelName = (card) => card.model || `${card.vendor}, unknown model`;

export const joined = (...phrases) => phrases.filter(Boolean).join(" · ");

/** "STATE_IN_SERVICE" gives "in service". */
export const enumWords = (name) => String(name).toLowerCase().split("_").slice(1).join(" ");

/** An amount of a node's resource, from the API's units. */
export function quantity(resource, amount) {
  if (resource === "cpu") return number(amount / 1000);
  const isBytes = /^(memory|ephemeral-storage|hugepages-.*)$/.test(resource);
  return isBytes ? `${number(amount / 2 ** 30)}\u00a0GiB` : number(amount);
}

export function age(since, now) {
  const minutes = Math.max(0, Math.floor((Date.parse(now) - Date.parse(since)) / 60_000));
  if (minutes < 120) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} days`;
}

export function duration(seconds) {
  if (seconds < 120) return `${number(seconds)} s`;
  return seconds < 7200 ? `${number(seconds / 60)} min` : `${number(seconds / 3600)} h`;
}
