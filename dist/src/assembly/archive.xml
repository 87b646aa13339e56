<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>archive</id>
  <formats>
    <format>tar.gz</format>
  </formats>

  <fileSets>
    <fileSet>
      <directory>${project.basedir}/..</directory>
      <outputDirectory/>
      <includes>
        <include>bin/millrace</include>
        <include>bin/local-cluster</include>
      </includes>
      <fileMode>0755</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>${project.basedir}/..</directory>
      <outputDirectory/>
      <includes>
        <include>bin/*.sh</include>
        <include>bin/*.cmd</include>
        <include>docs/**</include>
        <include>packaging/**</include>
        <include>Dockerfile</include>
        <include>LICENSE</include>
        <include>*.md</include>
      </includes>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
  </fileSets>

  <files>
    <file>
      <source>${project.basedir}/../target/millrace.jar</source>
      <outputDirectory>lib</outputDirectory>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>${project.basedir}/../server/src/main/resources/io/millrace/cli/signal.sh</source>
      <outputDirectory>lib</outputDirectory>
      <fileMode>0644</fileMode>
    </file>
  </files>

  <dependencySets>
    <!-- Linux's native libraries, so that a start needs no temporary folder. -->
    <dependencySet>
      <outputDirectory>lib/native</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <includes>
        <include>io.netty:netty-transport-native-epoll</include>
        <include>io.netty:netty-tcnative-boringssl-static</include>
        <include>com.github.luben:zstd-jni</include>
      </includes>
      <unpack>true</unpack>
      <unpackOptions>
        <includes>
          <include>META-INF/native/*.so</include>
          <include>linux/amd64/*.so</include>
          <include>linux/aarch64/*.so</include>
        </includes>
      </unpackOptions>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </dependencySet>
    <!-- Each library's own licence and notice files. -->
    <dependencySet>
      <outputDirectory>licenses/${artifact.artifactId}</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <unpack>true</unpack>
      <unpackOptions>
        <includes>
          <include>META-INF/*LICENSE*</include>
          <include>META-INF/NOTICE*</include>
          <include>META-INF/license/*</include>
        </includes>
      </unpackOptions>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </dependencySet>
  </dependencySets>
</assembly>
