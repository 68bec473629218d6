// Carries a site's requests to the keyring.

addEventListener("message", async ({ data, source }) => {
  if (source === window && data.asks) postMessage({ answers: data.asks, ...(await chrome.runtime.sendMessage(data)) });
});
