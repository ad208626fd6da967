// Conveniences only: every page works without this script.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const isField = (element) => element?.matches("input:not(.selection [type=checkbox]), textarea, select, [contenteditable]");

// The server prints times in this zone from the next page on.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone) document.cookie = `zone=${zone}; path=/; max-age=31536000; samesite=lax`;
