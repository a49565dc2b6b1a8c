<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.github.gozk</groupId>
  <artifactId>gozk-curator</artifactId>
  <version>1.0</version>
  <description>Makes Curator's TestingServer and TestingCluster start gozk.</description>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <output>${project.basedir}/target</output>
  </properties>

  <dependencies>
    <!-- Maven puts a jar ahead of its dependencies, so our class hides Curator's. -->
    <dependency>
      <groupId>org.apache.curator</groupId>
      <artifactId>curator-test</artifactId>
      <version>5.9.0</version>
    </dependency>
  </dependencies>

  <build>
    <directory>${output}</directory>
    <finalName>gozk-curator</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <release>8</release>
          <compilerArgs>
            <!-- Newer compilers call Java 8, which Curator supports, obsolete. -->
            <arg>-Xlint:all,-options</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
