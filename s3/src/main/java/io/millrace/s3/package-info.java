/** Serves {@code object_store} with the AWS SDK. The server finds it on the class path, and no application calls it. */
@Internal
@NullMarked
package io.millrace.s3;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
