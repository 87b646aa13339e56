// One visit to one address: its content, and the polling that ends when the visitor moves on.

import {dim, el, fill, note} from './dom.js';
import {resume} from './session.js';

const POLL_MILLIS = 2000;

export class View {
  #root;
  #isOver = false;

  constructor(root, query) {
    this.#root = root;
    this.query = query;
  }

  show(...content) {
    this.#root.replaceChildren(el('div', null, content));
  }

  end() {
    this.#isOver = true;
  }

  /** An element that holds what `render` gives, anew every few seconds while the page is visible. */
  live(render) {
    return this.#region(render, true);
  }

  once(render) {
    return this.#region(render, false);
  }

  #region(render, repeats) {
    const trouble = el('div', {role: 'alert'});
    const content = el('div', null, el('p', {class: 'loading'}, dim('Loading…')));
    let hasContent = false;
    const turn = async () => {
      if (this.#isOver) return;
      const start = performance.now();
      try {
        if (!hasContent || !(document.hidden || isSelectedIn(content))) {
          await resume();
          fill(content, await render());
          fill(trouble);
          hasContent = true;
        }
      } catch (error) {
        fill(trouble, note('bad', error.message, hasContent && ' What follows is out of date.'));
        if (!hasContent) fill(content);
      }
      if (repeats) setTimeout(turn, Math.max(POLL_MILLIS, Math.min(30000, 3 * (performance.now() - start))));
    };
    turn();
    return el('div', null, trouble, content);
  }
}

const isSelectedIn = element => !getSelection().isCollapsed && element.contains(getSelection().anchorNode);
