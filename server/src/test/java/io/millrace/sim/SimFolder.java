package io.millrace.sim;

import java.util.Map;
import java.util.TreeMap;

/** A folder's names as they are, and as they durably are. */
final class SimFolder implements SimNode {
    final TreeMap<String, SimNode> names = new TreeMap<>();
    final TreeMap<String, SimNode> syncedNames = new TreeMap<>();

    /** A creation, deletion or rename, which a power cut keeps or drops whole. It lacks a source or a target, or neither. */
    record Change(SimNode node, SimFolder source, String oldName, SimFolder target, String newName) {
        void apply() {
            applyTo(source == null ? null : source.names, target == null ? null : target.names);
        }

        void makeDurable() {
            applyTo(source == null ? null : source.syncedNames, target == null ? null : target.syncedNames);
        }

        boolean concerns(SimFolder folder) {
            return folder.equals(source) || folder.equals(target);
        }

        Change copy(Map<SimNode, SimNode> copies) {
            return new Change(
                    copyOf(node, copies),
                    (SimFolder) copyOf(source, copies),
                    oldName,
                    (SimFolder) copyOf(target, copies),
                    newName);
        }

        private void applyTo(Map<String, SimNode> from, Map<String, SimNode> to) {
            if (from != null) {
                from.remove(oldName, node);
            }
            if (to != null) {
                to.put(newName, node);
            }
        }
    }

    /** A deep copy. {@code copies} keeps a node that is reached twice from being copied twice. */
    static SimNode copyOf(SimNode node, Map<SimNode, SimNode> copies) {
        if (node == null || copies.containsKey(node)) {
            return copies.get(node);
        }
        if (node instanceof SimFolder folder) {
            SimFolder copy = new SimFolder();
            copies.put(node, copy);
            folder.names.forEach((name, child) -> copy.names.put(name, copyOf(child, copies)));
            folder.syncedNames.forEach((name, child) -> copy.syncedNames.put(name, copyOf(child, copies)));
        } else {
            copies.put(node, ((SimFile) node).copy());
        }
        return copies.get(node);
    }

    long allocatedBytes() {
        long bytes = 0;
        for (SimNode node : names.values()) {
            bytes += node instanceof SimFolder folder ? folder.allocatedBytes() : ((SimFile) node).allocatedBytes();
        }
        return bytes;
    }
}
