<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>stratal</groupId>
    <artifactId>peers</artifactId>
    <version>0</version>
  </parent>
  <artifactId>nifi</artifactId>

  <dependencies>
    <!-- The last line that runs on Java 17. -->
    <dependency>
      <groupId>org.apache.nifi</groupId>
      <artifactId>nifi-write-ahead-log</artifactId>
      <version>1.28.1</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>2.0.16</version>
    </dependency>
  </dependencies>
</project>
