# Builds from a checkout, or from an unpacked archive. docs/installing.md says how to run the image.
ARG JRE_IMAGE=eclipse-temurin:17-jre

FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN mkdir /millrace && \
    if [ -f lib/millrace.jar ]; then \
      cp -R . /millrace && rm -rf /millrace/lib/classes; \
    else \
      mvn --batch-mode --quiet -Dquick -Dmaven.test.skip -pl dist -am package && \
      tar -xzf target/millrace-*.tar.gz -C /millrace --strip-components=1; \
    fi

FROM ${JRE_IMAGE}
COPY --from=build /millrace /opt/millrace
# The class archive is recorded with a small heap, as one recorded for over 32 GB would not fit a container.
# Any user may write to /data, since a pod may choose its own.
RUN ln -s /opt/millrace/bin/millrace /usr/local/bin/millrace && \
    ln -s /opt/millrace/bin/millrace /usr/local/bin/nats-server && \
    JAVA_TOOL_OPTIONS=-Xmx1g millrace prepare && \
    install -d -m 1777 /data
ENV MILLRACE_HOST=0.0.0.0 XDG_DATA_HOME=/data
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 4222 6222 8222
ENTRYPOINT ["nats-server"]
