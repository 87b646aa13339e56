package io.millrace.sim;

/** What a name in a folder stands for. */
sealed interface SimNode permits SimFile, SimFolder {}
