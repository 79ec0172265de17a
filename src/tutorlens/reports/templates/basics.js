// What every page uses. Nothing here turns text into markup.
"use strict";
const byId = (id) => document.getElementById(id);

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) node.append(child);
  return node;
}

function button(text, action) {
  const node = make("button", "", text);
  node.type = "button";
  node.addEventListener("click", action);
  return node;
}

// A request to the page's own server. An error's message is for people.
async function ask(route, options = {}, seconds = 60) {
  const signal = AbortSignal.any([AbortSignal.timeout(1000 * seconds), ...(options.signal ? [options.signal] : [])]);
  let response;
  try {
    response = await fetch(route, { ...options, signal });
    if (response.ok) return await response.json();
  } catch (error) {
    throw new Error(error.name === "TimeoutError" ? "The server did not answer in time." : "The server can't be reached.");
  }
  if (response.status === 401) throw new Error("Type this server's key under “API key”.");
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.detail ?? `The server could not answer (${response.status}).`);
}
