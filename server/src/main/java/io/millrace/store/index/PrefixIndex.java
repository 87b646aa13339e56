package io.millrace.store.index;

import io.millrace.io.Slice;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayDeque;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Narrows a wildcard search to the subjects with the filter's literal prefix: a burst trie of subject ids. It is built
 * a slice at a time, off the publish path; ids it has not reached yet are all candidates.
 */
final class PrefixIndex {
    private static final int BUCKET_SIZE = 256;
    private static final int MAX_DEPTH = 256;
    private static final int IDS_PER_STEP = 16_384;

    private final SubjectTable table;
    private final Slice name = new Slice();
    private final Node root = new Node(0);
    private int indexedBelow;

    private static final class Node {
        final int depth;
        /** Every subject under a leaf; for a branch, only the one that ends here. */
        IntArrayList ids = new IntArrayList(1);

        @Nullable
        Int2ObjectOpenHashMap<Node> children;

        Node(int depth) {
            this.depth = depth;
        }
    }

    PrefixIndex(SubjectTable table) {
        this.table = table;
    }

    void added(int id) {
        if (id < indexedBelow) {
            insert(root, id);
        }
    }

    void removing(int id) {
        if (id < indexedBelow) {
            table.name(id, name);
            remove(root, id);
        }
    }

    boolean isBehind() {
        return indexedBelow > 0 && table.idLimit() - indexedBelow > IDS_PER_STEP;
    }

    boolean catchUp() {
        for (int limit = Math.min(table.idLimit(), indexedBelow + IDS_PER_STEP); indexedBelow < limit; indexedBelow++) {
            if (table.isInUse(indexedBelow)) {
                insert(root, indexedBelow);
            }
        }
        return indexedBelow < table.idLimit();
    }

    /** Visits at least the subjects that begin with the prefix. */
    void forEachCandidate(Slice prefix, IntConsumer visitor) {
        int scanFrom = 0;
        if (!prefix.isEmpty() && table.idLimit() > BUCKET_SIZE) {
            catchUp();
            visitUnder(prefix, visitor);
            scanFrom = indexedBelow;
        }
        for (int id = scanFrom; id < table.idLimit(); id++) {
            if (table.isInUse(id)) {
                visitor.accept(id);
            }
        }
    }

    private void visitUnder(Slice prefix, IntConsumer visitor) {
        Node node = root;
        while (node != null && node.children != null && node.depth < prefix.length()) {
            node = node.children.get(prefix.at(node.depth));
        }
        ArrayDeque<Node> waiting = new ArrayDeque<>();
        for (; node != null; node = waiting.pollLast()) {
            for (int i = 0; i < node.ids.size(); i++) {
                visitor.accept(node.ids.getInt(i));
            }
            if (node.children != null) {
                waiting.addAll(node.children.values());
            }
        }
    }

    private void insert(Node from, int id) {
        table.name(id, name);
        Node node = from;
        while (node.children != null && node.depth < name.length()) {
            Node child = node.children.get(name.at(node.depth));
            if (child == null) {
                child = new Node(node.depth + 1);
                node.children.put(name.at(node.depth), child);
            }
            node = child;
        }
        node.ids.add(id);
        if (node.ids.size() > BUCKET_SIZE && node.depth < MAX_DEPTH) {
            IntArrayList crowd = node.ids;
            node.ids = new IntArrayList(1);
            node.children = new Int2ObjectOpenHashMap<>(2);
            for (int i = 0; i < crowd.size(); i++) {
                insert(node, crowd.getInt(i));
            }
        }
    }

    /** Returns whether the node is left empty. */
    private boolean remove(Node node, int id) {
        if (node.children == null || node.depth == name.length()) {
            node.ids.rem(id);
        } else if (remove(node.children.get(name.at(node.depth)), id)) {
            node.children.remove(name.at(node.depth));
        }
        return node.ids.isEmpty() && (node.children == null || node.children.isEmpty());
    }
}
