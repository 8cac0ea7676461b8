package dev.snowmelt.firestore.format;

import com.fasterxml.jackson.databind.node.ObjectNode;

/** Edits documents of format version 3 into the form of version 4. */
final class Format3 {
  private Format3() {}

  static ObjectNode table(ObjectNode state) {
    if (state.at("/synced/contents") instanceof ObjectNode contents
        && contents.remove("fingerprinted") instanceof ObjectNode fingerprinted) {
      contents.set("modified", fingerprinted.get("modified"));
      contents.set("fingerprints", fingerprinted.get("batch"));
    }
    return state;
  }
}
