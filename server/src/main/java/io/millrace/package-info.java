/**
 * Runs a NATS server with JetStream inside an application. Begin with {@link io.millrace.Millrace#builder()}.
 *
 * <p>This package is the whole API of the server. The other packages in its jar are internal, and any release may
 * change them.
 */
@NullMarked
package io.millrace;

import org.jspecify.annotations.NullMarked;
