<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>stratal</groupId>
    <artifactId>peers</artifactId>
    <version>0</version>
  </parent>
  <artifactId>hollow</artifactId>

  <dependencies>
    <dependency>
      <groupId>com.netflix.hollow</groupId>
      <artifactId>hollow</artifactId>
      <version>7.14.23</version>
    </dependency>
  </dependencies>
</project>
