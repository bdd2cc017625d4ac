<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>stratal</groupId>
    <artifactId>peers</artifactId>
    <version>0</version>
  </parent>
  <artifactId>cassandra</artifactId>
  <description>A stock Cassandra, which integration-tests/servers starts.</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.cassandra</groupId>
      <artifactId>cassandra-all</artifactId>
      <version>5.0.5</version>
    </dependency>
  </dependencies>
</project>
