package io.millrace.jetstream.model;

import static java.lang.annotation.RetentionPolicy.RUNTIME;

import com.fasterxml.jackson.annotation.JacksonAnnotationsInside;
import java.lang.annotation.Retention;
import tools.jackson.databind.annotation.JsonDeserialize;

/** A member that is unsigned on the wire: a negative value is refused, and one past {@code long} becomes its maximum. */
@Retention(RUNTIME)
@JacksonAnnotationsInside
@JsonDeserialize(using = JsonScalars.UnsignedReader.class)
@interface Unsigned {}
